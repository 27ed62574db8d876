"""What the names of a table's columns say about their content."""

import re
from collections.abc import Hashable, Sequence
from numbers import Integral

type Names = Sequence[Hashable]  # a range, if the columns have no names
type NamePairs = Sequence[tuple[str, str]]


def _split_pairs(text: str) -> NamePairs:
    return [(first, second) for first, second in (pair.split("/") for pair in text.split())]


# These pairs select the endpoint columns, wherever they stand. They may end in a node noun.
KNOWN_ENDPOINT_NAMES = _split_pairs(
    "source/target source/destination source/dest src/dst src/dest src/tgt src/trg from/to "
    "origin/destination origin/dest sender/receiver sender/recipient"
)
# So do these, with lower priority. They could also be labels.
_WEAK_ENDPOINT_NAMES = _split_pairs("u/v user/item")
# These only say that two columns hold one type of entity, and mark a header.
_OTHER_ROLE_NAMES = _split_pairs(
    "head/tail ego/alter follower/followed citing/cited caller/callee parent/child bait/prey "
    "prey/predator"
)
# These say that the columns hold two types of entity.
_SIDE_NAMES = _split_pairs("user/item left/right")
_ROLE_WORDS = {word for pair in [*KNOWN_ENDPOINT_NAMES, *_OTHER_ROLE_NAMES] for word in pair}
_ROLE_WORDS |= {"start", "end"}
_NODE_NOUNS = "node|vertex|id|name|label"
_is_first_of_numbered_pair = re.compile(
    f"({_NODE_NOUNS}|v|var|col|column|user|person|actor|author|gene|protein|item){{1,3}}[1a]"
).fullmatch
_TIME_NAMES = "t|time|timestamp|date|year"
_is_attribute_word = re.compile(
    "(edge)?(w|weights?|value|score|count|strength|rating|sign|distance|cost|type|relation"
    f"|{_TIME_NAMES})?"
).fullmatch
_QUANTITY_NAMES = {"quantity", "qty", "amount", "price", "duration", "frequency", "datetime"}
_is_outcome_word = re.compile("y|(is|was)?(label|class|outcome|sign|clicked|active)").fullmatch
_MAX_NAME_LENGTH = 60


def normalize_name(name: Hashable) -> str:
    """Return the lowercase letters and digits of a name. pandas' "Unnamed: 0" is empty."""
    return re.sub(r"[\W_]|^unnamed: \d+", "", str(name)[:_MAX_NAME_LENGTH].casefold())


def is_attribute_name(name: Hashable) -> bool:
    """Return whether a name is empty or describes edges, so that its column holds no nodes."""
    return bool(_is_attribute_word(normalize_name(name)))


def is_measure_name(name: Hashable) -> bool:
    """Return whether a name rules out an endpoint. One letter, such as w or t, does not."""
    word = normalize_name(name)
    return len(word) != 1 and (is_attribute_name(name) or word in _QUANTITY_NAMES)


def is_time_name(name: Hashable) -> bool:
    return bool(re.fullmatch(_TIME_NAMES, normalize_name(name)))


def is_outcome_name(name: Hashable) -> bool:
    """Return whether a name is like label, is_active or, with RecBole's type, label:float."""
    return bool(_is_outcome_word(normalize_name(str(name).partition(":")[0])))


def find_column(names: Names, key: Hashable) -> int | None:
    """Return the position of the column that `key` names, in any letter case, or numbers."""
    if key in names:
        return names.index(key)
    if isinstance(key, Integral):
        return int(key) if 0 <= int(key) < len(names) else None
    folded_names = [str(name).casefold() for name in names]
    folded_key = str(key).strip().casefold()
    return folded_names.index(folded_key) if folded_key in folded_names else None


def get_column_position(names: Names, key: Hashable) -> int:
    """Like `find_column`, but raise `ValueError` for an unknown column."""
    position = find_column(names, key)
    if position is None:
        raise ValueError(f"no column {key!r} among {list(names)!s:.200}")
    return position


def get_column_key(names: Names, position: int) -> Hashable:
    """Return what selects a column in an option: its name if that is unique, or its position."""
    name = names[position]
    return name if normalize_name(name) and find_column(names, name) == position else position


def has_columns(names: Names, keys: Sequence[Hashable]) -> bool:
    """Return whether there are `keys`, and all of them are among the `names`."""
    return bool(keys) and all(find_column(names, key) is not None for key in keys)


def find_name_pair(names: Names, pairs: NamePairs = KNOWN_ENDPOINT_NAMES) -> list[int]:
    """Return the positions of names such as source and target, or else such as FromNodeId."""
    full_words = [normalize_name(name) for name in names]
    stems = [re.sub(f"({_NODE_NOUNS})+$", "", word) for word in full_words]
    for words in full_words, stems:
        for first, second in pairs:
            if first in words and second in words:
                return [words.index(first), words.index(second)]
    return []


def find_recognized_endpoints(names: Names) -> list[int]:
    """Return the positions of a recognized pair of endpoint names, or an empty list."""
    return (
        find_name_pair(names)
        or _find_numbered_pair(names)
        or find_name_pair(names, _WEAK_ENDPOINT_NAMES)
    )


def find_header_names(fields: Sequence[str]) -> list[int]:
    """Return the positions of two names that suggest a header, or an empty list."""
    return find_recognized_endpoints(fields) or find_name_pair(fields, _OTHER_ROLE_NAMES)


def are_generated_names(names: Names) -> bool:
    """Return whether the names only number the columns: 0, 1, 2, or V1, V2, V3, or a, b, c."""
    words = [normalize_name(name) for name in names[:3]]
    if words == ["0", "1", "2"][: len(words)]:
        return True
    endings = "".join(word[-1:] for word in words)
    return endings in ("012", "123", "abc") and len({word[:-1] for word in words}) == 1


def are_two_sides(first: Hashable, second: Hashable) -> bool:
    """Return whether two names, such as user_id and item_id, denote two types of entity."""
    return bool(find_name_pair([first, second], _SIDE_NAMES))


def are_two_roles(first: Hashable, second: Hashable) -> bool:
    """Return whether two names are roles of one entity type, like gene_x and gene_y.

    They are if they are equal but for digits, a final letter or role words.
    """
    names = [first, second]
    if find_recognized_endpoints(names) and not are_two_sides(first, second):
        return True
    words = _split_words(first), _split_words(second)
    first_text, second_text = map("".join, words)
    if len(first_text) == len(second_text) > 1 and first_text[:-1] == second_text[:-1]:
        return True
    if any(
        first_text.replace(one, other, 1) == second_text  # without a separator, as in SRCIP
        for pair in KNOWN_ENDPOINT_NAMES
        for one, other in (pair, pair[::-1])
    ):
        return True
    shorter, longer = sorted(([w for w in each if w not in _ROLE_WORDS] for each in words), key=len)
    if "".join(shorter) == "".join(longer):
        return True
    if len(shorter) < len(longer):
        return bool(shorter) and shorter == longer[:-1] and len(longer[-1]) == 1
    # A word of one letter counts only beside the next letter: u and i are user and item.
    match [pair for pair in zip(shorter, longer) if pair[0] != pair[1]]:
        case [(one, other)] if len(one) == len(other) == 1:
            return abs(ord(one) - ord(other)) == 1
    return False


def _split_words(name: Hashable) -> list[str]:
    """Return the lowercase words of a name in snake case or camel case, without its digits."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:_MAX_NAME_LENGTH])
    return re.findall(r"[^\W\d_]+", text.casefold())


def _find_numbered_pair(names: Names) -> list[int]:
    """Return the positions of names such as node1 and node2, or gene_a and gene_b."""
    words = [normalize_name(name) for name in names]
    for position, word in enumerate(words):
        # Polars' column_1 and column_2 are the second and the third.
        if _is_first_of_numbered_pair(word) and word[:-1] + "0" not in words:
            second = word[:-1] + ("2" if word[-1] == "1" else "b")
            if second in words:
                return [position, words.index(second)]
    return []
