"""Read the graph, the nodes and the pairs that a command line names."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import TypedDict

import click
import networkx as nx

from .._data.edge_arrays import EdgeArrays
from .._data.edges import read_edges
from .._data.files import read_lines
from .._data.graph import Graph
from .._data.labels import UNKNOWN
from .._data.later_tables import PairTable, TextLabelIndex, build_text_indices, read_pair_table
from .._formatting import use_option_formatter
from .._predictor import Predictor, get_model
from .._storage import is_model_file
from .settings import Settings
from .shell_syntax import format_flag, format_pair_file_options

BUILT_IN_GRAPHS = {
    "karate": nx.karate_club_graph,
    "les_miserables": nx.les_miserables_graph,
    "florentine": nx.florentine_families_graph,
    "davis": nx.davis_southern_women_graph,
}
# The names of networkx are accepted too, such as "karate_club" and "karate_club_graph".
_GRAPH_GENERATORS = BUILT_IN_GRAPHS | {
    generator.__name__.removesuffix(suffix): generator
    for generator in BUILT_IN_GRAPHS.values()
    for suffix in ("", "_graph")
}
# A built-in graph is no file, so it ignores these read options.
_FILE_OPTIONS = ("format", "header", "columns", "delimiter", "comments", "encoding", "time_format")

SOURCE = 0
TARGET = 1


class NodeSets(TypedDict):
    """The keywords that restrict the candidates. None stands for all nodes."""

    sources: list[Hashable] | None
    targets: list[Hashable] | None


class GraphInput:
    """The argument GRAPH: a file of edges, a built-in graph or a saved model.

    Unless `supports_directed`, the directions that a file declares are dropped.

    Attributes
    ----------
    graph : Graph
    saved_predictor : Predictor or None
    """

    def __init__(self, name: str, settings: Settings, supports_directed: bool) -> None:
        self._name = name
        self._settings = settings
        self.saved_predictor: Predictor | None = None
        if is_model_file(name):
            self._check_no_read_options()
            self.saved_predictor = Predictor.load(name, **settings.worker_options)
            self.graph = get_model(self.saved_predictor).graph
            size = self.graph.events.format_size(self.graph.edge_count, say_undirected=True)
            summary = f"a saved {self.saved_predictor.index} model; {size}"
        else:
            edges = self._read_edges(supports_directed)
            self.graph = Graph(edges)
            summary = edges.format_summary(self.graph.edge_count, say_undirected=True)
        settings.print_status(f"{name}: {summary}")

    def get_node(self, text: str, endpoint: int, location: str = "") -> Hashable:
        """Return the node that is spelled `text`, as the `SOURCE` or the `TARGET` of a pair.

        An unknown node is None with ``--handle-unknown ignore``. `location` prefixes the error.
        """
        text_index = self._text_indices[endpoint]
        if text in text_index:
            return text_index.get_label(text)
        if self._settings.handle_unknown == "ignore":
            return None
        raise self._make_not_found_error(text, endpoint, location)

    def read_node_sets(self) -> NodeSets:
        settings = self._settings
        return NodeSets(
            sources=self._read_nodes(SOURCE, settings.source_labels, settings.sources_path),
            targets=self._read_nodes(TARGET, settings.target_labels, settings.targets_path),
        )

    def read_pairs(
        self, path: str, *, allow_unknown: bool = False, are_edges: bool = False
    ) -> PairTable:
        """Read a file of pairs. `are_edges` is as for `read_pair_table`."""
        header = self._settings.pairs_header
        encoding = self._settings.read_options.encoding
        with use_option_formatter(format_pair_file_options):
            table = read_pair_table(
                path, self.graph, are_edges, header, encoding, self._text_indices
            )
        if not allow_unknown and self._settings.handle_unknown != "ignore":
            node_indices = self.graph.labels.find_pair_indices(table.pairs.ravel())
            for endpoint, nodes in enumerate(node_indices):
                if UNKNOWN in nodes:
                    label = table.pairs[nodes.argmax(), endpoint]
                    raise self._make_not_found_error(label, endpoint, path)
        return table

    @cached_property
    def _text_indices(self) -> tuple[TextLabelIndex, TextLabelIndex]:
        return build_text_indices(self.graph)

    def _check_no_read_options(self) -> None:
        for keyword, value in vars(self._settings.read_options).items():
            if value is not None and keyword != "encoding":  # which other input files use too
                raise click.UsageError(
                    f"{format_flag(keyword)} is for data, and {self._name} is a saved model"
                )

    def _read_edges(self, supports_directed: bool) -> EdgeArrays:
        options = self._settings.read_options
        if not supports_directed and options.directed is None:
            options = replace(options, directed=False)
        path = Path(self._name)
        generator = _GRAPH_GENERATORS.get(self._name.lower().replace("-", "_"))
        if generator and not path.is_file():
            return read_edges(generator(), replace(options, **dict.fromkeys(_FILE_OPTIONS)))
        if not path.exists():
            raise ValueError(
                f"{self._name}: no such file, nor a built-in graph ({', '.join(BUILT_IN_GRAPHS)})"
            )
        return read_edges(self._name, options)

    def _read_nodes(
        self, endpoint: int, texts: tuple[str, ...], path: str | None
    ) -> list[Hashable] | None:
        if not texts and not path:
            return None
        nodes = [self.get_node(text, endpoint) for text in texts]
        if path:
            for line_number, text in read_lines(path, self._settings.read_options.encoding):
                nodes.append(self.get_node(text, endpoint, f"{path}: line {line_number}"))
        return [node for node in nodes if node is not None]

    def _make_not_found_error(
        self, label: Hashable, endpoint: int, location: str
    ) -> nx.NodeNotFound:
        prefix = f"{location}: " if location else ""
        side = ""
        if self.graph.labels.are_shared:
            side = "on the left " if endpoint == SOURCE else "on the right "
        return nx.NodeNotFound(f"{prefix}node {label!r} is not {side}in {self._name}")


def expand_patterns(names: Iterable[str]) -> list[str]:
    """Expand wildcards such as ``*.csv``, which the shells of Windows leave to the program."""
    expanded = []
    for name in names:
        matches = [] if Path(name).exists() else sorted(glob(name))
        expanded += matches or [name]
    return expanded
