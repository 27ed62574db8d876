"""The contribution for networkx: its functions, `apply.py` and the generator patch."""

import errno
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import nx_dcclp
from tests.support import ROOT, graphs, list_all_pairs
from upstream import apply
from upstream import link_prediction as upstream

MODULE = "networkx/algorithms/link_prediction.py"
TESTS = "networkx/algorithms/tests/test_link_prediction.py"
CONFTEST = "networkx/conftest.py"
REFERENCE_PAGE = "doc/reference/algorithms/link_prediction.rst"
# Neither the wheel nor the sdist of networkx contains this page.
REFERENCE_PAGE_TEXT = """\
.. automodule:: networkx.algorithms.link_prediction
.. autosummary::
   :toctree: generated/

   within_inter_cluster
   common_neighbor_centrality
"""
INSTALLED_PACKAGE = Path(nx.__file__).parent

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


class RecordingDict(dict):
    """A dict that records the keys that are looked up, and fails if it is traversed."""

    def __init__(self, items):
        super().__init__(items)
        self.accessed_keys = set()

    def __getitem__(self, key):
        self.accessed_keys.add(key)
        return super().__getitem__(key)

    def __iter__(self):
        raise AssertionError("the whole graph was traversed")

    keys = values = items = copy = __iter__


def create_checkout(directory):
    """Create the files that `apply.py` edits in `directory`, and return it."""
    for name in MODULE, TESTS, CONFTEST, REFERENCE_PAGE:
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name == REFERENCE_PAGE:
            path.write_bytes(REFERENCE_PAGE_TEXT.encode())
        else:
            shutil.copyfile(INSTALLED_PACKAGE.parent / name, path)
    return directory


@pytest.fixture
def checkout(tmp_path):
    return create_checkout(tmp_path)


@pytest.fixture
def importable_checkout(checkout):
    """Copy networkx with its bytecode, which stays valid for the files that a test leaves alone."""
    shutil.copytree(INSTALLED_PACKAGE, checkout / "networkx", dirs_exist_ok=True)
    return checkout


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def apply_patch(checkout):
    # The ceiling stops git from resolving paths against a repository above the checkout.
    env = os.environ | {"GIT_CEILING_DIRECTORIES": str(checkout.parent)}
    patch = ROOT / "upstream" / "generator_ebunch.patch"
    subprocess.run(["git", "apply", "--whitespace=error", patch], cwd=checkout, env=env, check=True)


def run_networkx_tests(checkout, **env):
    """Run the link prediction tests and doctests of `checkout`, and return the report."""
    command = [sys.executable, "-m", "pytest", "-v", "--doctest-modules", MODULE, TESTS]
    env = os.environ | env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    process = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def assert_apply_fails_without_changes(checkout, message):
    original_files = read_files(checkout)
    with pytest.raises(SystemExit, match=rf"^error: .*{message}.* No file was changed\.$"):
        apply.main([str(checkout)])
    assert read_files(checkout) == original_files


@pytest.mark.parametrize("use_view", [False, True])
@pytest.mark.parametrize(
    ("name", "expected_nodes"),
    [
        # The pair, its common neighbors 500 and 501, and their neighbors.
        ("cclp_index", set(range(498, 504))),
        # Also the neighbors of 499, for the 3-paths.
        ("tpsr3_index", set(range(497, 504))),
    ],
)
def test_one_pair_reads_only_its_neighborhood(name, expected_nodes, use_view):
    G = nx.circulant_graph(1000, [1, 2])
    G.add_edge(500, 500)
    expected = next(getattr(nx_dcclp, name)(G, [(499, 502)]))
    G._adj = adjacency = RecordingDict(G._adj)
    G._node = RecordingDict(G._node)
    graph = nx.restricted_view(G, [0], []) if use_view else G
    assert list(getattr(upstream, name)(graph, [(499, 502)])) == [pytest.approx(expected)]
    assert adjacency.accessed_keys == expected_nodes


def test_katz_allocates_no_dense_matrix():
    G = nx.path_graph(5000)
    list(upstream.katz_index(nx.path_graph(3)))  # imports SciPy before the measurement
    tracemalloc.start()
    try:
        list(upstream.katz_index(G, [(0, 2), (7, 4000)]))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < len(G) ** 2  # an eighth of a dense float64 matrix


@pytest.mark.parametrize("beta", [None, 0.07])
@given(G=graphs())
def test_katz_equals_the_package_function(G, beta):
    pairs = list_all_pairs(G)
    actual = [score for *_, score in upstream.katz_index(G, pairs, beta)]
    expected = [score for *_, score in nx_dcclp.katz_index(G, pairs, beta)]
    assert_allclose(actual, expected, 1e-12)


@pytest.mark.parametrize("env", [{}, {"NETWORKX_TEST_BACKEND": "dcclp"}], ids=["plain", "backend"])
def test_the_upstream_contribution_passes_inside_networkx(importable_checkout, env):
    script = ROOT / "upstream" / "apply.py"
    subprocess.run([sys.executable, script, "."], cwd=importable_checkout, check=True)
    # The fallback serves the graph generators, which the backend does not implement.
    report = run_networkx_tests(importable_checkout, NETWORKX_FALLBACK_TO_NX="True", **env)
    for name in upstream.__all__:
        assert f"link_prediction.{name} PASSED" in report
    assert "TestKatzIndex::test_published_example PASSED" in report
    assert "SKIPPED" not in report
    assert "XFAIL" not in report


def test_apply_registers_the_functions(checkout):
    apply.main([str(checkout)])
    assert sorted(apply.FUNCTION_NAMES) == upstream.__all__
    entries = "   cclp_index\n   tpsr3_index\n   dcclp_index\n   katz_index\n"
    assert (checkout / REFERENCE_PAGE).read_text("utf-8") == REFERENCE_PAGE_TEXT + entries
    conftest = (checkout / CONFTEST).read_text("utf-8")
    assert 'needs_scipy = [\n    "algorithms/link_prediction.py",\n' in conftest


def test_apply_keeps_crlf_line_endings(checkout):
    page = checkout / REFERENCE_PAGE
    page.write_text(REFERENCE_PAGE_TEXT, newline="\r\n")
    apply.main([str(checkout)])
    assert page.read_bytes().endswith(b"   dcclp_index\r\n   katz_index\r\n")
    assert b"\r" not in (checkout / MODULE).read_bytes()


@pytest.mark.parametrize("name", [MODULE, TESTS, CONFTEST, REFERENCE_PAGE])
def test_apply_rejects_a_missing_file(checkout, name):
    (checkout / name).unlink()
    assert_apply_fails_without_changes(checkout, f"cannot read .*{Path(name).name}")


@pytest.mark.parametrize("name", [MODULE, TESTS, CONFTEST, REFERENCE_PAGE])
def test_apply_rejects_unexpected_content(checkout, name):
    (checkout / name).write_text("# moved\n")
    assert_apply_fails_without_changes(checkout, f"{Path(name).name}: expected the line")


def test_apply_rejects_a_second_run(checkout):
    apply.main([str(checkout)])
    assert_apply_fails_without_changes(checkout, "already defines .*katz_index")


def test_apply_restores_the_files_after_a_failed_write(checkout, monkeypatch):
    write_bytes = Path.write_bytes

    def write_unless_reference_page(path, data):
        if path.suffix == ".rst":
            raise PermissionError(errno.EACCES, "Permission denied")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", write_unless_reference_page)
    assert_apply_fails_without_changes(checkout, r"cannot write .*\.rst: Permission denied")


@needs_git
def test_the_patch_passes_inside_networkx(importable_checkout):
    apply_patch(importable_checkout)
    report = run_networkx_tests(importable_checkout)
    assert "test_generator_ebunch[jaccard_coefficient] PASSED" in report


@needs_git
def test_the_patch_and_apply_commute(tmp_path):
    patched_first = create_checkout(tmp_path / "patched_first")
    apply_patch(patched_first)
    apply.main([str(patched_first)])
    patched_last = create_checkout(tmp_path / "patched_last")
    apply.main([str(patched_last)])
    apply_patch(patched_last)
    assert read_files(patched_first) == read_files(patched_last)
    assert "ebunch = list(ebunch)" in (patched_last / MODULE).read_text("utf-8")
