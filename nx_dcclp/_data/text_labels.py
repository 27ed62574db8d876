"""Labels in text files: which spellings are one label, and which labels are integers."""

import re
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import numpy as np

PREDICTIONS_HEADER = ("source", "target", "score")  # of the CSV that the command line writes

_is_formula = re.compile(r"\s*[=@]|\s*[+-](?![0-9.]+\Z)|[\t\r]").match
# A spreadsheet that splits at semicolons ignores the quotes of any column but the first, so a cell
# can also start after a separator inside a label. Leading apostrophes keep the escape reversible.
_INNER_FORMULA = r"""(?='*[" ]*(?:[=@]|[+-](?![0-9.]+(?:[;\t\r\n]|\Z))))"""
_INNER_FORMULA_START = re.compile(rf"(?<=[;\t\r\n]){_INNER_FORMULA}")
_INNER_ESCAPE = re.compile(rf"(?<=[;\t\r\n])'{_INNER_FORMULA}")
# Integers as `str` spells them, each followed by NUL.
_are_integers = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,599})\0)*+").fullmatch
# Whole numbers as pandas and NumPy write floats.
_is_whole_float = re.compile(r"-?(0|[1-9]\d{0,14})\.0+|-?\d\.\d{18}e\+(0\d|1[0-4])").fullmatch
# R writes 100000 as 1e+05. Spreadsheets write 1.23457E+11, which has lost digits.
_is_scientific = re.compile(r"\d(\.\d{1,14})?[eE]\+(0\d|1\d)").fullmatch


def parse_integer_labels(texts: list[str]) -> list[Any]:
    """Return the labels as integers if that changes no spelling, or else `texts` itself."""
    return list(map(int, texts)) if _are_integers("\0".join(texts) + "\0") else texts


def normalize_labels(texts: list[str]) -> list[str]:
    """Normalize the encodings of accents and spaces. Return `texts` itself if it is ASCII."""
    if "".join(texts).isascii():
        return texts
    return [normalize("NFC", text).strip("\xa0").replace("\xa0", " ") for text in texts]


def respell_whole_numbers(
    texts: list[str], codes: np.ndarray, is_node: Callable[[str], bool] | None = None
) -> list[str]:
    """Spell 2.0 as 2 where a whole column is like that, and 1e+05 as 100000 among integers.

    `codes` has shape (2, row_count), and indexes `texts`. A text that `is_node` is kept. Return
    `texts` itself if nothing changes.
    """
    if any(_is_whole_float(texts[code]) for code in codes[:, :1].flat):
        is_whole = np.array(
            [bool(_is_whole_float(text)) and float(text) % 1 == 0 for text in texts]
        )
        if is_node is not None:
            is_whole &= [not is_node(text) for text in texts]
        for column in codes[0], codes[1], codes[0]:  # what one column keeps, the other keeps too
            is_whole[column] &= is_whole[column].all()
        texts = [str(int(float(text))) if whole else text for text, whole in zip(texts, is_whole)]

    if "+" not in "".join(texts) or not (scientific := list(filter(_is_scientific, texts))):
        return texts
    if not all(text.isdecimal() or _is_scientific(text) for text in texts):
        return texts
    for text in scientific:
        if "E" in text or not float(text).is_integer():
            raise ValueError(
                f"the id {text!r} is in scientific notation and may have lost digits; save the ids "
                "as text"
            )
    return [str(int(float(text))) if _is_scientific(text) else text for text in texts]


def escape_formula[T](value: T) -> T | str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    escaped = _INNER_FORMULA_START.sub("'", value)
    return f"'{escaped}" if _is_formula(value) else escaped


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    text = _INNER_ESCAPE.sub("", text)
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text
