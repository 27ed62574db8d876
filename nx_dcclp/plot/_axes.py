"""What all plots share: the axes, and the literal rendering of users' text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.container import Container

from .._formatting import escape_control_characters
from .._validation import import_extra

# Properties of a `Text` that disable mathtext and TeX.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

# Besides control characters, these cannot occur in XML, and so not in SVG.
_INVALID_XML_CHARACTERS = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def get_or_create_axes(ax: Axes | None, figure_size: tuple[float, float] | None = None) -> Axes:
    """Return `ax` or, if it is None, the axes of a new pyplot figure."""
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=figure_size, layout="constrained")[1]


def shorten_labels(labels: Iterable[object], max_length: int = 32) -> list[str]:
    """Return printable text for each label, truncated unless that makes two labels equal.

    The middle is removed, because URLs and paths differ at their ends.
    """
    texts = [_escape_label(label) for label in labels]
    truncated = {text: _truncate_middle(text, max_length) for text in texts}
    counts = Counter(truncated.values())
    return [truncated[text] if counts[truncated[text]] == 1 else text for text in texts]


def add_legend(
    ax: Axes, handles: Sequence[Artist | Container], labels: Iterable[str], **options: Any
) -> None:
    """Add a legend with literal `labels`. `Axes.legend` parses "$" and hides a leading "_"."""
    legend = ax.legend(handles, ["-"] * len(handles), **options)
    for text, label in zip(legend.get_texts(), labels):
        text.set(text=label, **LITERAL_TEXT)


def _escape_label(label: object) -> str:
    return _INVALID_XML_CHARACTERS.sub(
        lambda match: ascii(match[0])[1:-1], escape_control_characters(str(label))
    )


def _truncate_middle(text: str, max_length: int) -> str:
    if len(text) <= max_length:
        return text
    prefix_length = max_length // 2
    return f"{text[:prefix_length]}…{text[1 - prefix_length :]}"
