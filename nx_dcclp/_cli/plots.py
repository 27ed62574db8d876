"""Save the plots that options such as ``--plot`` request."""

import re
from collections.abc import Callable
from pathlib import Path

lazy from matplotlib.text import Text

from .._validation import import_extra
from .destinations import Destinations

type PlotFunction = Callable[..., object]

_FIGURE_SIZE = (8, 6)  # inches
_DPI = 120
_has_tex_syntax = re.compile(r"[\\${}&#~]").search


class PlotWriter:
    """The file of one plot. Creating it validates the path and the format."""

    def __init__(self, destinations: Destinations, path: str) -> None:
        self._destinations = destinations
        self._path = path
        self._format = Path(path).suffix[1:].lower()
        figure_module = import_extra("matplotlib.figure", "plot")
        self._figure = figure_module.Figure(_FIGURE_SIZE, layout="constrained")
        if self._format not in self._figure.canvas.get_supported_filetypes():
            raise ValueError(f"{path}: a plot needs a suffix such as .png, .svg or .pdf")
        destinations.reserve_path(path)

    def write_plot(self, draw: PlotFunction, *args: object) -> None:
        """Call ``draw(*args, ax=...)`` and save the figure."""
        draw(*args, ax=self._figure.subplots())
        if self._format == "pgf":
            self._check_no_tex_syntax()
        with self._destinations.open_path(self._path) as file:
            try:
                self._figure.savefig(file, format=self._format, dpi=_DPI)
            except OSError, MemoryError:
                raise
            except Exception as error:  # a backend's TeX or image codec may be missing, or fail
                reason = str(error).strip().partition("\n")[0] or type(error).__name__
                raise ValueError(f"{self._path}: cannot be rendered: {reason}") from error

    def _check_no_tex_syntax(self) -> None:
        """The PGF backend passes all text to TeX, even if it is marked as literal."""
        for text in self._figure.findobj(Text):
            if not text.get_parse_math() and _has_tex_syntax(text.get_text()):
                raise ValueError(
                    f"{self._path}: TeX would interpret the label {text.get_text()!r}; use .pdf"
                )
