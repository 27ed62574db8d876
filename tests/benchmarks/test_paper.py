"""The paper's tables and the download of its networks, from a server on the loopback address."""

import re
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

from benchmarks import accuracy, paper
from benchmarks.data import PAPER_NETWORKS, find_network
from benchmarks.download import SOURCES, fetch_network
from nx_dcclp import read_graph
from tests.support import SHARED, needs_data

pytest.importorskip("pooch")


def get_url_path(name):
    return "/{repository}/{commit}/{path}".format(**SOURCES[name])


class MirrorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        if self.path not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.files[self.path].read_bytes())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    """Provide an empty cache, and point the mirror at a bound port that is not listening."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NX_DCCLP_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("NX_DCCLP_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "cache"


@pytest.fixture
def mirror(cache_directory, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), MirrorHandler) as server:
        raw = SHARED / "networks" / "raw"
        server.files = {get_url_path(n): raw / Path(row["path"]).name for n, row in SOURCES.items()}
        server.requested_paths = []
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        monkeypatch.setenv("NX_DCCLP_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield server
        server.shutdown()


def run_benchmark(module, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["benchmark", *arguments])
    module.main()


def test_every_network_of_the_paper_is_pinned():
    tables, _ = paper.read_published_tables()
    assert (
        set(tables["1"])
        <= set(tables["3"])
        == set(tables["4"])
        == set(PAPER_NETWORKS)
        <= set(SOURCES)
    )
    for row in SOURCES.values():
        assert re.fullmatch("[0-9a-f]{40} [0-9a-f]{64}", f"{row['commit']} {row['sha256']}")


@needs_data
@pytest.mark.parametrize("name", SOURCES)
def test_download_equals_the_reference_copy(name, mirror):
    def read_content(path):
        edges = np.sort(np.loadtxt(path, int), axis=1)
        return path.read_text().partition("\n")[0], edges[np.lexsort(edges.T)].tolist()

    nodes, edges = read_content(find_network(None, name))
    assert (nodes, edges) == read_content(find_network(SHARED / "networks", name))
    assert (nodes, len(edges)) == (f"# nodes {SOURCES[name]['nodes']}", int(SOURCES[name]["edges"]))


@needs_data
def test_cache_is_reused_and_repaired(mirror, cache_directory):
    first = fetch_network("karate")
    assert fetch_network("karate") == first and mirror.requested_paths == [get_url_path("karate")]
    next(cache_directory.glob("*.zip")).write_bytes(b"damaged")
    first.unlink()
    assert (
        read_graph(fetch_network("karate")).number_of_edges() == 78
        and len(mirror.requested_paths) == 2
    )


def test_checksum_mismatch_exits_and_caches_nothing(mirror, cache_directory, tmp_path, monkeypatch):
    mirror.files[get_url_path("polbooks")] = tmp_path / "other"
    (tmp_path / "other").write_text("0 1\n1 2\n")
    with pytest.raises(SystemExit, match=r"download polbooks .* SHA256 .* does not match"):
        run_benchmark(paper, monkeypatch)
    assert list(cache_directory.iterdir()) == []


def test_missing_file_reports_http_status(mirror):
    del mirror.files[get_url_path("jazz")]
    with pytest.raises(SystemExit, match=r"download jazz .* 404"):
        fetch_network("jazz")


def test_refused_connection_names_the_mirror_variable(monkeypatch, capsys):
    with pytest.raises(SystemExit, match=r"(?s)polbooks from http://127.0.0.1.*NX_DCCLP_MIRROR"):
        run_benchmark(paper, monkeypatch)
    assert capsys.readouterr().out == ""


@needs_data
def test_manually_saved_file_needs_no_connection():
    with pytest.raises(SystemExit) as exit_info:
        fetch_network("dolphins")
    destination = Path(str(exit_info.value).partition("save the file as ")[2])
    destination.write_bytes((SHARED / "networks/raw/dolphins.net").read_bytes())
    assert len(read_graph(fetch_network("dolphins"))) == 62


def test_missing_pooch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(SystemExit, match=r"needs pooch.*'bench' extra"):
        run_benchmark(paper, monkeypatch)


def test_network_without_a_source_requires_a_directory(monkeypatch, capsys):
    with pytest.raises(SystemExit, match="name a directory"):
        find_network(None, "ogbl-ddi.npz")
    with pytest.raises(SystemExit):
        run_benchmark(accuracy, monkeypatch, "--only", "kinds")
    assert "name a directory" in capsys.readouterr().err


@needs_data
def test_all_five_tables_match_the_paper(mirror, monkeypatch, capsys):
    run_benchmark(paper, monkeypatch, "--runs", "1")
    assert sorted(mirror.requested_paths) == sorted(map(get_url_path, PAPER_NETWORKS))
    tables = capsys.readouterr().out.split("\nTable ")[1:]
    assert [table[0] for table in tables] == list("111222345")
    cells = [np.array(re.findall(r"([\d.]+) \(([\d.]+)\)", table), float) for table in tables]
    assert list(map(len, cells)) == [90] * 6 + [21 * 7, 84, 84]
    for measured, published in (table.T for table in cells):
        assert 0 < np.median(abs(measured - published)) < 0.03 or len(measured) == 21 * 7

    errors = re.findall(r"[\d.]+", tables[6].partition("max error")[2])
    assert len(errors) == 7 and max(map(float, errors)) <= 0.0001
    assert "| pb | 1222 (1222) | 16714 (16714) | 27.3552 (27.3552) |" in tables[6]

    # As published, DCCLP is the last column with keep_connected, and the others the plain split's.
    mixed, plain, connected = (table[:, 0].reshape(9, 10) for table in cells[:3])
    assert (mixed == np.column_stack([plain[:, :9], connected[:, 9]])).all() and (
        plain != connected
    ).any()
