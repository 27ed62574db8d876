"""Add the CCLP, TPSR3, DCCLP and Katz indices to a clone of networkx.

Either every file is edited, or none is.
"""

import argparse
import re
import sys
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).parent
FUNCTION_NAMES = ("cclp_index", "tpsr3_index", "dcclp_index", "katz_index")
MODULE_IMPORTS = """\
from collections.abc import Mapping
from functools import cache, lru_cache
from math import fsum, inf, log
from numbers import Real"""


class ApplyError(Exception):
    """A file of the checkout cannot be edited."""


def require_line(text, line):
    """Return the match of `line` in `text`, where it must occur exactly once."""
    matches = list(re.finditer(f"^{re.escape(line)}$", text, re.MULTILINE))
    if len(matches) != 1:
        raise ApplyError(f"expected the line {line!r} once, found {len(matches)}")
    return matches[0]


def replace_line(text, line, replacement):
    match = require_line(text, line)
    return text[: match.start()] + replacement + text[match.end() :]


def insert_after_line(text, line, new_lines):
    return replace_line(text, line, "\n".join([line, *new_lines]))


def append_definitions(text, file_name):
    """Append the functions and classes of `file_name`, whose names must be new."""
    source = (SOURCE_DIRECTORY / file_name).read_text(encoding="utf-8")
    definition = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)
    duplicates = set(definition.findall(source)) & set(definition.findall(text))
    if duplicates:
        raise ApplyError(f"already defines {', '.join(sorted(duplicates))}")
    start = re.search(r"^(?:@|def |class )", source, re.MULTILINE).start()
    return f"{text.rstrip()}\n\n\n{source[start:]}"


def edit_module(text):
    text = append_definitions(text, "link_prediction.py")
    text = replace_line(text, "from math import log", MODULE_IMPORTS)
    entries = [f'    "{name}",' for name in FUNCTION_NAMES]
    return insert_after_line(text, '    "common_neighbor_centrality",', entries)


def edit_tests(text):
    for line in ("import math", "from functools import partial"):
        require_line(text, line)
    return append_definitions(text, "test_link_prediction.py")


def edit_conftest(text):
    """Skip the module's doctests without SciPy, which `katz_index` needs."""
    entry = '    "algorithms/link_prediction.py",'
    return insert_after_line(text, "needs_scipy = [", [entry])


def edit_reference_page(text):
    entries = [f"   {name}" for name in FUNCTION_NAMES]
    return insert_after_line(text, "   common_neighbor_centrality", entries)


EDITS = {
    "networkx/algorithms/link_prediction.py": edit_module,
    "networkx/algorithms/tests/test_link_prediction.py": edit_tests,
    "networkx/conftest.py": edit_conftest,
    "doc/reference/algorithms/link_prediction.rst": edit_reference_page,
}


def plan_edits(checkout):
    """Return ``{path: (old_bytes, new_bytes)}``, keeping each file's line endings."""
    contents = {}
    for relative_path, edit in EDITS.items():
        path = checkout / relative_path
        try:
            old_bytes = path.read_bytes()
            newline = "\r\n" if b"\r\n" in old_bytes else "\n"
            text = edit(old_bytes.decode().replace(newline, "\n"))
        except OSError as error:
            raise ApplyError(
                f"cannot read {error.filename}: {error.strerror}. "
                "CHECKOUT must be the root of a clone of networkx"
            ) from error
        except (ApplyError, UnicodeDecodeError) as error:
            raise ApplyError(f"{path}: {error}") from error
        contents[path] = (old_bytes, text.replace("\n", newline).encode())
    return contents


def write_files(contents):
    """Write the result of `plan_edits`, and restore every file if a write fails."""
    try:
        for path, (_, new_bytes) in contents.items():
            path.write_bytes(new_bytes)
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}"
        for path, (old_bytes, _) in contents.items():
            if path.read_bytes() != old_bytes:
                path.write_bytes(old_bytes)
        raise ApplyError(message) from error


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "checkout", metavar="CHECKOUT", type=Path, help="the root of the clone"
    )
    checkout = parser.parse_args(arguments).checkout
    try:
        contents = plan_edits(checkout)
        write_files(contents)
    except ApplyError as error:
        sys.exit(f"error: {error}. No file was changed.")
    for path in contents:
        print(f"edited {path}")


if __name__ == "__main__":
    main()
