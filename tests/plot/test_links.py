"""The plot of predicted links."""

import io
from itertools import combinations, pairwise
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import Edges, Predictor, plot, top_links

Figure = pytest.importorskip("matplotlib.figure").Figure
LES_MISERABLES = nx.les_miserables_graph()


@pytest.fixture
def ax():
    return Figure((8, 6), layout="constrained").subplots()


def list_collections(ax, layer):
    return [collection for collection in ax.collections if collection.get_label() == f"_{layer}"]


def get_edge_widths(ax, layer):
    """Return the width of each edge of a layer, keyed by the labels of its endpoints."""
    labels = {tuple(text.xy): text.get_text() for text in ax.texts}
    arrows = [patch for patch in ax.patches if patch.get_label() == f"_{layer}"]
    edges = [(arrow._posA_posB, arrow.get_linewidth()) for arrow in arrows]
    for collection in list_collections(ax, layer):
        segments = collection.get_segments()
        edges += zip(segments, np.broadcast_to(collection.get_linewidths(), len(segments)))
    return {tuple(labels.get(tuple(point)) for point in segment): width for segment, width in edges}


def to_unordered_pairs(pairs):
    return {frozenset(map(str, pair[:2])) for pair in pairs}


def assert_edges_equal(ax, layer, expected):
    assert to_unordered_pairs(get_edge_widths(ax, layer)) == to_unordered_pairs(expected)


def list_arcs(ax, layer):
    return sorted(map("".join, get_edge_widths(ax, layer)))


def render_visible_texts(ax):
    ax.figure.draw_without_rendering()
    return [text for text in ax.texts if text.get_visible()]


def test_small_graph_is_drawn_in_full(ax):
    G = nx.path_graph(["$x^$", "_hidden", "c", "d"])  # invalid mathtext would fail to render
    G.add_node("isolated")
    assert plot.links(G, [("$x^$", "c", 2.0), ("c", "isolated", 1.0)], ax=ax) is ax
    assert {text.get_text() for text in render_visible_texts(ax)} == {*G, "2", "1"}
    widths = get_edge_widths(ax, "predicted")
    assert widths.keys() == {("$x^$", "c"), ("c", "isolated")}
    assert widths["$x^$", "c"] > widths["c", "isolated"]
    assert_edges_equal(ax, "path", pairwise(["$x^$", "_hidden", "c"]))
    assert_edges_equal(ax, "background", ["cd"])


def test_any_string_label_gives_valid_svg(ax):
    G = nx.path_graph(["a\uffff", "\ufffe\x00", "\udc80", "--><&"])
    plot.links(G, top_links(G, 1, "ra"), ax=ax)
    svg = io.BytesIO()
    ax.figure.savefig(svg, format="svg")
    assert ElementTree.fromstring(svg.getvalue()).tag.endswith("svg")
    assert {r"a\uffff", r"\ufffe\x00", r"\udc80"} < {text.get_text() for text in ax.texts}


@pytest.mark.parametrize("index", ["dcclp", "l3", "katz", "pa"])
def test_paths_are_those_of_explain(ax, index):
    predictor = Predictor(LES_MISERABLES, index)
    links = predictor.top(3)
    paths = [path for u, v, _ in links for path in predictor.explain(u, v).paths]
    plot.links(predictor, links, ax=ax)
    assert_edges_equal(ax, "path", [edge for path in paths for edge in pairwise(path)])
    assert_edges_equal(ax, "predicted", links)


def test_many_links_get_only_their_strongest_path(ax):
    predictor = Predictor(LES_MISERABLES, "ra")
    links = predictor.top(150)
    paths = [predictor.explain(u, v).paths[0] for u, v, _ in links[:100]]
    assert plot.links(predictor, links, ax=ax).get_title().startswith("100 of 150 predicted links")
    assert_edges_equal(ax, "path", [edge for path in paths for edge in pairwise(path)])


@pytest.mark.parametrize(("distance", "edge_count"), [(6, 6), (7, 0)])
def test_long_path_is_omitted(ax, distance, edge_count):
    plot.links(Predictor(nx.path_graph(9), "katz"), [(0, distance, 0.5)], ax=ax)
    assert len(get_edge_widths(ax, "path")) == edge_count


@pytest.mark.parametrize(("k", "prefix"), [(10, ""), (100, "https://example.org/$characters$/")])
def test_labels_do_not_overlap_at_any_figure_size(ax, k, prefix):
    G = nx.relabel_nodes(LES_MISERABLES, (prefix + "{}").format)
    links = top_links(G, k, "ra")
    plot.links(G, links, ax=ax)
    for width, height, dpi in (5, 3, 100), (12, 9, 50), (8, 6, 150):
        ax.figure.set(size_inches=(width, height), dpi=dpi)
        texts = render_visible_texts(ax)
        boxes = [text.get_window_extent() for text in texts]
        assert boxes and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    endpoint_texts = [text for text in texts if text.get_weight() == "bold"]
    endpoints = {node for link in links for node in link[:2]}
    assert len({text.get_text() for text in endpoint_texts}) == len(endpoints)
    positions = ax.transData.transform([text.xy for text in endpoint_texts])
    assert not any(box.count_contains(positions) for box in boxes)


def test_distant_label_has_a_leader_line(ax):
    plot.links(LES_MISERABLES, top_links(LES_MISERABLES, 100, "ra"), ax=ax)
    ax.figure.set_size_inches(5, 4)
    distant_anchors = []
    for text in render_visible_texts(ax):
        anchor = ax.transData.transform(text.xy)
        if np.abs(anchor - anchor.clip(*text.get_window_extent().get_points())).max() > 20:
            distant_anchors.append(text.xy)
    leader_starts = [segment[0] for segment in ax.collections[-1].get_segments()]
    assert distant_anchors
    assert np.array(leader_starts) == pytest.approx(np.array(distant_anchors))


def test_long_labels_are_truncated_unless_they_would_collide(ax):
    u, v = (f"{'x' * 15}{i}{'x' * 15}" for i in (1, 2))
    plot.links([(u, "a\nb"), ("a\nb", v), ("a\nb", "y" * 500)], [(u, v, 9)], ax=ax)
    truncated = "y" * 12 + "…" + "y" * 11
    assert {text.get_text() for text in ax.texts} == {u, v, r"a\nb", truncated, "9"}


def test_disjoint_links_are_separated_in_a_dense_graph(ax):
    G = nx.gnp_random_graph(200, 0.3, seed=0)
    plot.links(Predictor(G, "pa"), [(i, i + 1, 1.0) for i in range(0, 24, 2)], ax=ax)
    segments = np.array(list_collections(ax, "predicted")[0].get_segments())
    mean_length = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).mean()
    gaps = [np.linalg.norm(a[:, None] - b, axis=2).min() for a, b in combinations(segments, 2)]
    assert min(gaps) > 0.45 * mean_length
    assert len(list_collections(ax, "background")[0].get_segments()) == 500


def test_arcs_are_arrows(ax):
    G = nx.DiGraph(["ab", "bc", "dc"])
    plot.links(G, top_links(G, 1, "ra"), ax=ax)
    ax.figure.draw_without_rendering()
    assert list_arcs(ax, "predicted") == ["ac"]
    assert list_arcs(ax, "path") == ["ab", "bc"]
    assert list_arcs(ax, "background") == ["dc"]
    assert len(ax.patches) == 4


def test_arc_traversed_in_reverse_keeps_its_direction(ax):
    plot.links(Predictor(nx.DiGraph(["ua", "ba", "bv"]), "l3"), [("u", "v", 1.0)], ax=ax)
    assert list_arcs(ax, "path") == ["ba", "bv", "ua"]


def test_sides_that_share_labels_have_two_colors(ax):
    edges = Edges([(1, 1), (2, 1), (2, 2), (3, 1)], two_mode=True)
    plot.links(Predictor(edges, "l3"), [(1, 2, 0.5)], ax=ax)
    left = list_collections(ax, "left")
    right = list_collections(ax, "right")
    assert [sum(len(layer.get_offsets()) for layer in side) for side in (left, right)] == [3, 2]
    assert not np.array_equal(left[-1].get_facecolor()[0], right[-1].get_facecolor()[0])
    start, end = list_collections(ax, "predicted")[0].get_segments()[0]
    assert start.tolist() in left[-1].get_offsets().tolist()
    assert end.tolist() in right[-1].get_offsets().tolist()
    assert [text.get_text() for text in ax.get_legend().get_texts()][2:] == ["left", "right"]


@pytest.mark.parametrize("options", [{}, {"directed": True}, {"two_mode": True}], ids=str)
def test_path_width_increases_with_weight(ax, options):
    rows = [("u", "a", 4), ("b", "a", 1), ("b", "v", 2), ("b", "v", 7)]
    plot.links(Edges(rows, weight=2, **options), [("u", "v", 1.0)], ax=ax)
    widths = get_edge_widths(ax, "path")
    assert ["".join(sorted(edge)) for edge in sorted(widths, key=widths.get)] == ["ab", "au", "bv"]


@pytest.mark.parametrize(
    ("k", "title"),
    [(1, "1 predicted link, 5 of 1,000 nodes"), (0, "0 predicted links, 0 of 1,000 nodes")],
)
def test_large_graph_is_reduced_to_the_neighborhood(ax, tmp_path, k, title):
    path = tmp_path / "cycle.txt"
    nx.write_edgelist(nx.cycle_graph(1000), path, data=False)
    assert plot.links(path, top_links(path, k, "ra"), ax=ax).get_title() == title
    ax.figure.draw_without_rendering()


def test_neighbors_of_a_hub_do_not_fill_the_background(ax):
    G = nx.star_graph(1000)
    nx.add_path(G, [1, "endpoint", "neighbor"])
    assert "103 of" in plot.links(G, [(0, "endpoint", 1.0)], ax=ax).get_title()
    assert get_edge_widths(ax, "background").keys() == {("0", None), ("endpoint", None)}


@pytest.mark.parametrize("node_count", [0, 1, 3])
def test_no_links(ax, node_count):
    title = plot.links(nx.path_graph(node_count), iter([]), ax=ax).get_title()
    assert title.startswith(f"0 predicted links, {node_count} node")
    assert len(render_visible_texts(ax)) == node_count


@pytest.mark.parametrize("link", [(0, 2), (0, 2, float("nan")), (0, 2, "high"), 7])
def test_link_without_finite_score_is_rejected(ax, link):
    with pytest.raises(ValueError, match=r"\(u, v, score\)"):
        plot.links(nx.path_graph(3), [link], ax=ax)
