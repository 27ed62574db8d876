"""Spell Python keywords as command-line flags, for error messages."""

import re
import shlex
from collections.abc import Iterable, Mapping

from .._formatting import Placeholder


def format_flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def format_shell_options(options: Mapping[str, object]) -> str:
    """Spell keywords and their values, such as ``--no-header`` or ``--where label=1``."""
    arguments = []
    for keyword, value in options.items():
        flag = format_flag(keyword)
        if isinstance(value, bool):
            arguments.append(flag if value else format_flag(f"no_{keyword}"))
        elif isinstance(value, Mapping):
            for key, item in value.items():
                arguments.append(f"{flag} {_quote_value(key)}={_quote_value(item)}")
        elif isinstance(value, tuple | list):
            arguments.append(f"{flag} {','.join(map(_quote_value, value))}")
        else:
            arguments.append(f"{flag} {_quote_value(value)}")
    return " ".join(arguments)


def format_pair_file_options(options: Mapping[str, object]) -> str:
    """Like `format_shell_options`, for a file of pairs, which takes only two read options."""
    if "header" in options:
        return format_shell_options({"pairs_header": options["header"]})
    if "encoding" in options:
        return format_shell_options(options)
    return "a plain CSV file of only the pairs to use, in two columns"


def replace_keywords_with_flags(message: str, keywords: Iterable[str]) -> str:
    """Respell the `keywords` in a message, such as ``split="time"`` as ``--split time``."""

    def format_match(match: re.Match[str]) -> str:
        flag = format_flag(match["keyword"])
        return f"{flag} {match['value']}" if match["value"] else flag

    pattern = rf'\b(?P<keyword>{"|".join(keywords)})\b(?:="(?P<value>\w+)")?'
    return re.sub(pattern, format_match, message)


def _quote_value(value: object) -> str:
    if isinstance(value, Placeholder):
        return value
    return "tab" if value == "\t" else shlex.quote(str(value))
