"""What `Predictor.explain` returns."""

from collections.abc import Hashable
from dataclasses import dataclass

from ._formatting import Tabular

_MAX_SHOWN_NEIGHBORS = 10


@dataclass(frozen=True, repr=False)
class Explanation(Tabular):
    """Why a pair has its score.

    Attributes
    ----------
    u, v : node
        The pair.
    index : str
        The name of the index.
    score : float
        The pair's score.
    terms : dict
        Each term's value. They add up to the score or, for "learned", to its log-odds.
    neighbors : dict
        Each common neighbor's contribution to the term "common neighbors", by descending magnitude.
        For "ease", the contribution of each neighbor of an endpoint to the score.
    paths : list of tuple
        Up to five paths from `u` to `v` that carry most of the score, strongest first.
    notes : list of str
        What else counted, as sentences.
    """

    u: Hashable
    v: Hashable
    index: str
    score: float
    terms: dict[str, float]
    neighbors: dict[Hashable, float]
    paths: list[tuple[Hashable, ...]]
    notes: list[str]
    _terms_are_log_odds: bool = False

    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        shown = list(self.neighbors.items())[:_MAX_SHOWN_NEIGHBORS]
        rows = [[f"{self.index}({self.u!r}, {self.v!r})", f"{self.score:.6g}"]]
        rows += [[name, f"{value:.6g}"] for name, value in self.terms.items()]
        rows += [[f"through {node!r}", f"{contribution:.6g}"] for node, contribution in shown]
        notes = []
        if omitted_count := len(self.neighbors) - len(shown):
            notes.append(f"and through {omitted_count} more neighbors")
        if self._terms_are_log_odds:
            notes.append("the terms are in log-odds")
        # A 2-path is already shown, as its middle node.
        notes += [f"along {' - '.join(map(repr, path))}" for path in self.paths if len(path) != 3]
        return rows, notes + self.notes
