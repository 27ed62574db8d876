"""Download the networks of sources.csv, and keep a clean copy of each in a cache.

NX_DCCLP_DATA names another directory for the cache, and NX_DCCLP_MIRROR another server, which must
have each file at REPOSITORY/COMMIT/PATH.
"""

import csv
import os
from pathlib import Path

import networkx as nx

from nx_dcclp import read_graph
from nx_dcclp._validation import import_extra

GITHUB = "https://raw.githubusercontent.com"


def read_csv_rows(name):
    """Return the rows of a CSV file in this directory."""
    with open(Path(__file__).with_name(name), newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


SOURCES = {row["name"]: row for row in read_csv_rows("sources.csv")}


def fetch_network(name):
    """Return the path of a network as an edge list, downloading it unless it is cached."""
    published_path = _download_source(SOURCES[name])
    clean_path = published_path.with_name(f"{published_path.name}.clean.edges")
    if not clean_path.exists():
        G = _read_simple_graph(name, published_path)
        lines = [f"# nodes {len(G)}", *(f"{u} {v}" for u, v in sorted(map(sorted, G.edges)))]
        temporary_path = clean_path.with_suffix(f".{os.getpid()}")
        temporary_path.write_text("\n".join(lines) + "\n")
        temporary_path.replace(clean_path)
    return clean_path


def _download_source(source):
    try:
        pooch = import_extra("pooch", "bench")
    except ImportError as error:
        raise SystemExit(str(error)) from None
    server = os.environ.get("NX_DCCLP_MIRROR") or GITHUB
    cache = os.environ.get("NX_DCCLP_DATA") or pooch.os_cache("nx-dcclp")
    url = "/".join([server.rstrip("/"), source["repository"], source["commit"], source["path"]])
    file_name = f"{source['sha256'][:12]}-{Path(source['path']).name}"
    try:
        return Path(pooch.retrieve(url, f"sha256:{source['sha256']}", file_name, cache))
    except (OSError, ValueError) as error:  # no connection or no such file; a wrong checksum
        raise SystemExit(
            f"could not download {source['name']} from {url}: {error}\n"
            f"Try again, set NX_DCCLP_MIRROR, or save the file as {Path(cache, file_name)}"
        ) from None


def _read_simple_graph(name, path):
    """Read a published file as a simple graph on 0..n-1, in the order of the published ids."""
    if path.suffix == ".graph":  # METIS: a line of sizes, then the neighbors of 1, 2, ...
        rows = enumerate(path.read_text().splitlines()[1:], 1)
        G = nx.Graph((u, int(v)) for u, row in rows for v in row.split())
    elif name == "ca-condmat":  # its first line holds two counts
        G = nx.parse_edgelist(path.read_text().splitlines()[1:], nodetype=int)
    else:
        G = read_graph(path)
    G.remove_edges_from(list(nx.selfloop_edges(G)))
    if name == "pb":  # as in the paper
        G.remove_nodes_from(set(G) - max(nx.connected_components(G), key=len))
    declares_nodes = {".gml", ".net", ".paj"} & set(path.suffixes)
    return nx.convert_node_labels_to_integers(G, ordering="default" if declares_nodes else "sorted")
