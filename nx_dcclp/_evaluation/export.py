"""Render a table of results as text, LaTeX or Markdown."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

lazy import pandas as pd

from .._formatting import escape_control_characters
from .._validation import import_extra
from .metric import Metric, format_metric

type DataFrame = pd.DataFrame  # evaluated lazily, so that a signature does not require pandas

SIGNIFICANCE_MARK = "†"

_GREEK_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_GREEK_COMMANDS = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
    "tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
# pandas can escape the first two groups, but would also escape the commands for bold type.
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # The default font encoding has other glyphs at these code points.
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    # At the start of a row, these would be parsed as options of the preceding line break.
    | {"[": "{[}", "*": "{*}"}
    # pdfLaTeX has these only in math mode.
    | {"±": r"$\pm$", "≤": r"$\leq$", SIGNIFICANCE_MARK: r"$^\dagger$"}
    | {letter: f"$\\{name}$" for letter, name in zip(_GREEK_LETTERS, _GREEK_COMMANDS.split())}
)
# A colon before a word can start an emoji or a link, and a dollar sign a formula.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_~\[\]{}<>|&$#^]|:(?=\S)")


def _escape_latex(text: str) -> str:
    escaped = escape_control_characters(text).translate(_LATEX_ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens are the ligature for a dash


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", escape_control_characters(text))


class BoldText(str):
    """The text of a cell that is set in bold."""


def format_metric_cells(
    metrics: Sequence[Metric], digits: int, std: bool = False, *, is_lower_better: bool = False
) -> list[str]:
    """Return a cell for each metric, with the best in bold. Values that print alike are tied."""
    rounded = [round(metric, digits) for metric in metrics]
    select_best = min if is_lower_better else max
    best = select_best((value for value in rounded if not math.isnan(value)), default=None)
    cells = [format_metric(metric, digits, std) for metric in metrics]
    return [BoldText(cell) if value == best else cell for cell, value in zip(cells, rounded)]


@dataclass(frozen=True)
class ReportTable:
    """A table of unescaped text.

    Attributes
    ----------
    method_notes : list of str
        How the values were obtained. In LaTeX they are comments, for the author's caption.
    caveats : list of str
        Notes that must be printed with the values.
    summary_rows : list of rows
        They follow `rows`, under a rule.
    """

    header: list[str]
    rows: list[list[str]]
    method_notes: list[str]
    caveats: list[str]
    summary_rows: list[list[str]] = field(default_factory=list)

    def to_text(self) -> tuple[list[list[str]], list[str]]:
        """Return all rows, header first, and all notes."""
        return [self.header, *self.rows, *self.summary_rows], [*self.method_notes, *self.caveats]

    def to_latex(self) -> str:
        frame = self._build_frame(_escape_latex, "\\textbf{%s}")
        import_extra("jinja2", "pandas")
        if self.summary_rows:
            frame.iat[len(self.rows), 0] = f"\\midrule\n{frame.iat[len(self.rows), 0]}"
        alignment = "l" + "r" * (len(self.header) - 1)
        table = frame.to_latex(index=False, escape=False, longtable=False, column_format=alignment)
        comments = [f"% {escape_control_characters(note)}\n" for note in self.method_notes]
        notes = [f"\\par{{\\footnotesize {_escape_latex(note)}\\par}}\n" for note in self.caveats]
        return "".join([*comments, table, *notes])

    def to_markdown(self) -> str:
        frame = self._build_frame(_escape_markdown, "**%s**")
        import_extra("tabulate", "pandas")
        alignment = ["left"] + ["right"] * (len(self.header) - 1)
        table = frame.to_markdown(index=False, disable_numparse=True, colalign=alignment)
        return "\n\n".join([table, *map(_escape_markdown, self.method_notes + self.caveats)]) + "\n"

    def _build_frame(self, escape: Callable[[str], str], bold_template: str) -> DataFrame:
        def format_cell(cell: str) -> str:
            return bold_template % escape(cell) if isinstance(cell, BoldText) else escape(cell)

        header, *rows = (list(map(format_cell, row)) for row in self.to_text()[0])
        return import_extra("pandas", "pandas").DataFrame(rows, columns=header)
