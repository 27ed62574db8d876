"""Determine the delimiter and the header of delimited text from its first rows."""

import re
from dataclasses import replace

from .._formatting import format_option
from .column_names import find_header_names, find_name_pair, has_columns
from .delimited import DelimitedText
from .options import LaterTableOptions, ReadOptions
from .values import is_number

_LEADING_COMMENTS = re.compile(rb"(?:\n++|[ \t]*+\n| *+[#%].*+\n)*+")
_is_list_of_names = re.compile(rb"[A-Za-z][\w.]*+([\t,;|][A-Za-z][\w.]*+)++").fullmatch
_EXCEL_DELIMITER_LINE = re.compile(rb'"?sep=([\t -~])"?[,;]*\n', re.IGNORECASE)
# Two labels between spaces, whose other delimiters are in a comment or are a decimal comma.
_is_space_delimited_row = re.compile(
    r"[^\s,;|]+ [^\s,;|]+|([^\s,]*[^\s,;|] ){2}-?\d+(,\d+)?"
).fullmatch


def find_layout(content: bytes, options: ReadOptions) -> DelimitedText:
    """Return the text from its first row of data, with the names of a header that is evident.

    A first row with other names is left in the data, for `is_header_row` to decide on.
    """
    candidates, leading_comments = _list_candidates(content, options)
    for text in candidates:
        if not text.sample:
            return text

    required_names = [key for key in options.columns or () if isinstance(key, str)]
    if required_names and options.header is False:
        raise ValueError("columns can be given by name only if there is a header")
    header = options.header
    known_names: list[str] = []
    if isinstance(options, LaterTableOptions):
        known_names = list(options.known_columns or ())
        if header is None and any(starts_with_nodes(text, options) for text in candidates):
            header = False

    if header is not False:
        for text in candidates:
            for i, row in enumerate(text.sample):
                if has_columns(row.fields, required_names or known_names):
                    return _use_header_row(text, i)
                if not required_names and _is_recognized_header(text, i):
                    return _use_header_row(text, i)

    text = choose_delimiter(candidates)
    attribute_names = [key for key in options.attribute_columns if isinstance(key, str)]
    title_count = count_title_rows(text)
    first_row = text.sample[title_count]
    is_named = header is None and has_columns(first_row.fields, attribute_names)
    if not required_names and (header or is_named):
        return _use_header_row(text, title_count)

    # The last comment above the data may name the columns.
    comment = leading_comments.rstrip().rpartition(b"\n")[2].lstrip(b" #%")
    for row in DelimitedText(comment + b"\n", text.delimiter).sample if comment else []:
        if required_names:
            is_header = has_columns(row.fields, required_names)
        else:
            is_header = bool(find_header_names(row.fields)) or any(
                has_columns(row.fields, names) for names in (attribute_names, known_names)
            )
            # Integers cannot show whether they number one type of entity, but such names can.
            are_ids = all(map(str.isdecimal, first_row.get_fields([0, 1])))
            is_header |= header is None and are_ids and bool(_is_list_of_names(comment))
        if is_header and row.width == first_row.width:
            return replace(text, names=row.fields + first_row.fields[row.width :])
    if required_names:
        raise ValueError(f"has no columns named {required_names}; check the value of columns")

    if title_count and _are_titles_above_header(text, title_count):
        return replace(text, first_line=first_row.line)
    return text


def _are_titles_above_header(text: DelimitedText, title_count: int) -> bool:
    """Return whether the first rows are phrases, not edges, and the next one could be a header."""
    titles = [row.fields[0].split() for row in text.sample[:title_count]]
    header, *rows = text.sample[title_count:]
    labels = {field for row in rows for field in row.get_fields([0, 1])}
    are_phrases = all(len(words) > 1 and labels.isdisjoint(words[:2]) for words in titles)
    return are_phrases and not any(
        is_number(name) or name in labels for name in header.get_fields([0, 1])
    )


def starts_with_nodes(text: DelimitedText, options: ReadOptions) -> bool:
    """Return whether the first row of a later table has two nodes, and so is not a header."""
    first_pair = text.sample[0].get_fields([0, 1])
    return isinstance(options, LaterTableOptions) and all(map(options.is_node, first_pair))


def find_delimiter(content: bytes, options: ReadOptions) -> DelimitedText:
    """Return the text from its first row that is not a comment, without looking for a header."""
    candidates, _ = _list_candidates(content, options)
    if not all(text.sample for text in candidates):
        raise ValueError("has no data, only comments or empty rows")
    return choose_delimiter(candidates)


def count_title_rows(text: DelimitedText) -> int:
    """Return the number of leading rows that have one field, which is not a number or a label."""
    for i, row in enumerate(text.sample):
        if row.width > 1:
            return i
        later_fields = (field for later in text.sample[i + 1 :] for field in later.fields)
        if is_number(row.fields[0]) or row.fields[0] in later_fields:
            break
    return 0


def choose_delimiter(candidates: list[DelimitedText]) -> DelimitedText:
    """Return the candidate that splits most rows and, among several, gives the likeliest labels.

    The last candidate is the space, unless there is only one.
    """
    samples = {text.delimiter: text.sample for text in candidates}
    splitting = [
        delimiter
        for delimiter, rows in samples.items()
        if delimiter != " " and 2 * sum(len(row.fields) > 1 for row in rows) >= len(rows)
    ]
    if not splitting or len(candidates) == 1:
        return candidates[-1]

    labels = {
        delimiter: [label for row in rows[1:] or rows for label in row.get_fields([0, 1])]
        for delimiter, rows in samples.items()
    }
    choices = [
        delimiter for delimiter in [*splitting, " "] if all(map(is_number, labels[delimiter]))
    ]
    space_rows = (" ".join(row.fields) for row in samples[" "])
    if "\t" not in splitting and all(map(_is_space_delimited_row, space_rows)):
        choices.append(" ")
    if len(splitting) == 1 or splitting[0] == "\t":
        choices.append(splitting[0])
    choices += [
        delimiter
        for delimiter in splitting
        if set(splitting).isdisjoint("".join(labels[delimiter]))
    ]
    if not choices:
        options = " or ".join(format_option(delimiter=delimiter) for delimiter in splitting)
        raise ValueError(
            f"{candidates[-1].format_location(0)} could be split in several ways; pass {options}"
        )
    return next(text for text in candidates if text.delimiter == choices[0])


def _list_candidates(content: bytes, options: ReadOptions) -> tuple[list[DelimitedText], bytes]:
    """Return the text under each possible delimiter, and the comments that precede it."""
    has_comments = options.comments is not False
    excel_line = _EXCEL_DELIMITER_LINE.match(content)
    start = excel_line.end() if excel_line else 0
    if has_comments and (comments := _LEADING_COMMENTS.match(content, start)):
        start = comments.end()

    given = options.delimiter or (excel_line[1].decode() if excel_line else None)
    if given and re.search('["\n\r\0]', given):
        raise ValueError(f"the delimiter cannot be {given!r}")
    if given:
        delimiters = ["\t" if given in ("\\t", "tab") else given]
    elif re.match(rb"\d+::\d+(::|\n)", content):  # MovieLens
        delimiters = ["::"]
    else:
        delimiters = [delimiter for delimiter in "\t,;|" if delimiter.encode() in content] + [" "]
    first_line = content.count(b"\n", 0, start) + 1
    candidates = [DelimitedText(content, each, first_line, has_comments) for each in delimiters]
    return candidates, content[:start]


def _use_header_row(text: DelimitedText, index: int) -> DelimitedText:
    """Return the text below row `index` of the sample, with that row's fields as the names."""
    header = text.sample[index]
    rows = text.sample[index + 1 :]
    names = header.fields
    is_one_short = {len(row.fields) for row in rows} == {len(names) + 1}
    if is_one_short and text.content.startswith(b'"') and all(row.fields[-1] for row in rows):
        names = ["", *names]  # R omits the column of row names from the header
    leading_rows = text.sample[: index + 1]
    return replace(text, first_line=header.next_line, names=names, leading_rows=leading_rows)


def _is_recognized_header(text: DelimitedText, index: int) -> bool:
    """Return whether row `index` of the sample is a header with recognized endpoint names."""
    row = text.sample[index]
    later_rows = text.sample[index + 1 :]
    if all(map(is_number, row.fields)):
        return False
    positions = find_name_pair(row.fields)
    if not positions and index == count_title_rows(text):
        # Names such as node1 or user could be labels, so they count only if no label is like them.
        if not (positions := find_header_names(row.fields)):
            return False
        first, second = row.get_fields(positions)
        similar = rf"{re.escape(first[:-1])}([A-Za-z]|(?<=.)\d+)|{re.escape(second)}"
        if any(re.fullmatch(similar, field) for later in later_rows for field in later.fields):
            return False
    if not positions:
        return False
    names = row.get_fields(positions)
    if any(
        other.get_fields(positions) == names and other.fields != row.fields for other in text.sample
    ):
        return False  # the words are values, in columns that give the role of each endpoint
    if text.delimiter == " ":  # rule out a title such as "Flights from Oslo to Rome"
        widths = {later.width for later in later_rows} or {row.width}
        has_table_width = row.width in widths or (index == 0 and row.width < min(widths))
        has_header_below = any(find_name_pair(later.fields) for later in later_rows[:5])
        has_other_delimiter = re.search("[,;|]", "".join(row.fields))
        return has_table_width and not has_header_below and not has_other_delimiter
    return True
