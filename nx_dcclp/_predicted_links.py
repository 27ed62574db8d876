"""What `top` and `top_links` return."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex, overload

import networkx as nx
import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from ._data.columns import to_arrow_array, to_object_array
from ._data.edge_arrays import EdgeArrays, LinkList
from ._data.graph import Graph
from ._data.labels import UNKNOWN, Link
from ._data.later_tables import flatten_pairs
from ._data.pairs import find_run_offsets, sort_unique
from ._formatting import format_html_table
from ._kernels.heap import ScoredPairs
from ._validation import import_extra

_DEFAULT_NAMES = ("source", "target")
_MAX_RENDERED_ROWS = 50
_NO_NODES = np.empty(0, np.uint32)


@dataclass(slots=True)
class _Query:
    """What produced a list. Once that is pickled, `graph` has only its nodes, and no edges."""

    index_name: str
    is_exact: bool
    per_node: bool
    graph: Graph | None
    has_known_edges: bool = True


_NO_QUERY = _Query("", False, False, None, False)  # of a list that the caller has built


class PredictedLinks(LinkList):
    """A list of ``(u, v, score)``, best first, that also converts to a table or a graph.

    It is accepted wherever pairs are, and a slice of it is another `PredictedLinks`. It exports an
    Arrow stream with the columns of `to_pandas`. Polars and ``pa.table`` never look for a stream in
    a list, so write ``pl.DataFrame(links.to_arrow())``.

    Attributes
    ----------
    index_name : str
        The index that gave the scores.
    is_exact : bool
        Whether every candidate was considered. Only "learned" on a large graph reranks a shortlist.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import top_links
    >>> links = top_links(nx.path_graph("abcd"), 2, "ra")
    >>> links
    [('a', 'c', 0.5), ('b', 'd', 0.5)]
    >>> links.to_pandas()
      source target  score  rank
    0      a      c    0.5     1
    1      b      d    0.5     2
    """

    # `_pairs` and `_ranks` describe the rows only while the list equals `_original_rows`.
    __slots__ = ("_original_rows", "_pairs", "_query", "_ranks")

    _query: _Query
    _original_rows: list[Link]
    _pairs: ScoredPairs | None
    _ranks: np.ndarray | None  # if they do not count from 1

    def __init__(self, rows: Iterable[Link] = ()) -> None:
        super().__init__(rows)
        self._query = _NO_QUERY
        self._pairs = None
        self._ranks = None

    @classmethod
    def _from_pairs(
        cls, graph: Graph, pairs: ScoredPairs, index_name: str, is_exact: bool, per_node: bool
    ) -> PredictedLinks:
        get_labels = graph.labels.get_labels
        rows = list(zip(get_labels(pairs.x), get_labels(pairs.y), pairs.scores.tolist()))
        return cls._from_rows(rows, _Query(index_name, is_exact, per_node, graph), pairs)

    @classmethod
    def _from_rows(
        cls,
        rows: list[Link],
        query: _Query,
        pairs: ScoredPairs | None = None,
        ranks: np.ndarray | None = None,
    ) -> PredictedLinks:
        links = cls.__new__(cls)  # without `__init__`, since this is on the path of tiny queries
        links += rows
        links._original_rows = rows
        links._query = query
        links._pairs = pairs
        links._ranks = ranks
        return links

    @property
    def index_name(self) -> str:
        return self._query.index_name

    @property
    def is_exact(self) -> bool:
        return self._query.is_exact

    def to_pandas(self) -> pd.DataFrame:
        """Return a DataFrame of the endpoints, `score` and `rank`. It needs the `pandas` extra.

        The endpoints have the names of the columns that the graph was read from, or else `source`
        and `target`. `rank` counts from 1, within each source if the query was `per_node`.
        """
        pandas = import_extra("pandas", "pandas")
        columns = self._build_columns(
            lambda labels: pandas.Index(labels, tupleize_cols=False).array
        )
        return pandas.DataFrame(columns)

    def to_arrow(self) -> pa.Table:
        """Return the table of `to_pandas`. Labels that have no one Arrow type become strings."""
        return pa.table(self._build_columns(to_arrow_array))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_networkx(self) -> nx.Graph:
        """Return the known and the predicted edges, for instance for Gephi or Cytoscape.

        Every edge has the boolean attribute `predicted`, and the predicted ones also have `score`.
        The nodes are those of `Edges.to_networkx`.
        """
        if self._query.graph is None or not self._query.has_known_edges:
            raise ValueError("this PredictedLinks was pickled or rebuilt, and has lost its graph")
        G = self._query.graph.events.to_networkx()
        nx.set_edge_attributes(G, False, "predicted")
        graph, (x, y, scores) = self._resolve_pairs()
        for (u, v), score in zip(graph.labels.disambiguated.get_label_pairs(x, y), scores.tolist()):
            G.add_edge(u, v, predicted=True, score=score)
        return G

    @overload
    def __getitem__(self, key: SupportsIndex) -> Link: ...

    @overload
    def __getitem__(self, key: slice) -> PredictedLinks: ...

    def __getitem__(self, key: SupportsIndex | slice) -> Link | PredictedLinks:
        if not isinstance(key, slice):
            return super().__getitem__(key)
        rows = super().__getitem__(key)
        if self._pairs is None or self != self._original_rows:
            return self._from_rows(rows, self._query)
        ranks = self._get_ranks(self._pairs.x)
        return self._from_rows(rows, self._query, self._pairs.select(key), ranks[key])

    def __copy__(self) -> PredictedLinks:
        return self[:]

    def __deepcopy__(self, memo: object) -> PredictedLinks:
        return self[:]  # the rows and the graph are immutable

    def __reduce__(self) -> tuple[Callable[..., PredictedLinks], tuple[object, ...]]:
        """Pickle the rows and their nodes, but not the graph, which may be far larger."""
        graph, (x, y, _) = self._resolve_pairs()
        nodes = sort_unique(np.append(x, y))
        sides = None if graph.is_right_node is None else graph.is_right_node[nodes]
        labels = graph.labels.get_labels(nodes)
        edges = EdgeArrays(labels, _NO_NODES, _NO_NODES, graph.directed, sides, schema=graph.schema)
        query = replace(self._query, graph=Graph(edges), has_known_edges=False)
        return self._from_rows, (list(self), query, None, self._get_ranks(x))

    def _repr_html_(self) -> str:
        columns = self[:_MAX_RENDERED_ROWS]._build_columns(to_object_array)
        rows = [list(columns)]
        for u, v, score, rank in zip(*columns.values()):
            rows.append([str(u), str(v), f"{score:.6g}", str(rank)])
        notes = [f"{len(self):,} links by {self.index_name}"]
        if len(self) > _MAX_RENDERED_ROWS:
            notes[0] = f"the first {_MAX_RENDERED_ROWS} of {notes[0]}"
        if not self.is_exact:
            notes.append("These are the best of a shortlist, not of all candidates.")
        return format_html_table(rows, notes)

    def _resolve_pairs(self) -> tuple[Graph, ScoredPairs]:
        """Return the current rows as nodes of the query's graph or, if it lacks one, of another."""
        graph = self._query.graph
        if graph is not None and self._pairs is not None and self == self._original_rows:
            return graph, self._pairs
        endpoints = flatten_pairs(self)
        if graph is None or UNKNOWN in np.concatenate(graph.labels.find_pair_indices(endpoints)):
            graph = Graph(EdgeArrays(list(dict.fromkeys(endpoints)), _NO_NODES, _NO_NODES))
        x, y = graph.labels.find_pair_indices(endpoints)
        return graph, ScoredPairs(x, y, np.array([score for _, _, score in self], float))

    def _get_ranks(self, sources: np.ndarray) -> np.ndarray:
        if self._ranks is not None and self == self._original_rows:
            return self._ranks
        ranks = np.arange(1, len(sources) + 1)
        if self._query.per_node:
            order = sources.argsort(stable=True)
            offsets = find_run_offsets(sources[order])
            ranks[order] = ranks - np.repeat(offsets[:-1], np.diff(offsets))
        return ranks

    def _build_columns(self, to_array: Callable[[list[Any]], Any]) -> dict[str, Any]:
        """Return the table. `to_array` turns labels into an array that has a `take` method."""
        graph, (x, y, scores) = self._resolve_pairs()
        ranks = self._get_ranks(x)
        names = graph.schema.endpoints
        if names is not None and (is_right := graph.is_right_node) is not None:
            if (is_right[x] != is_right[y]).all():
                x, y = graph.canonicalize_pairs(x, y)  # each node goes under the name of its side
            else:
                names = None
        if names is None or not {"score", "rank"}.isdisjoint(names):
            names = _DEFAULT_NAMES

        columns = {}
        for name, nodes in zip(names, (x, y)):
            distinct_nodes, positions = _factorize_nodes(nodes, graph.node_count)
            columns[name] = to_array(graph.labels.get_labels(distinct_nodes)).take(positions)
        return columns | {"score": scores, "rank": ranks}


def _factorize_nodes(nodes: np.ndarray, node_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes, and the positions in them of `nodes`, so that few labels are converted."""
    if len(nodes) < node_count:
        return nodes, np.arange(len(nodes))
    is_used = np.zeros(node_count, bool)
    is_used[nodes] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[nodes]
