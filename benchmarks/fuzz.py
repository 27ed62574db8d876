"""Mutate small files at random, and check that reading them gives a graph or a ValueError.

    python -m benchmarks.fuzz [seconds] [seed]

Each file gets two seconds, and the process 3 GB of address space. Needs Linux.
"""

import bz2
import gzip
import io
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from nx_dcclp import Edges, read_graph
from nx_dcclp._data.edges import to_edge_arrays
from nx_dcclp._data.graph import Graph
from nx_dcclp._data.later_tables import read_newer_graph, read_pair_table

TIMEOUT_SECONDS = 2
MAX_ADDRESS_SPACE = 3 * 2**30

MTX = "%%MatrixMarket matrix "
# The suffix and the content of each valid file.
SAMPLES = [
    ("csv", 'Trips\n\nsource,target,weight,time\na,b,1,2021-01-05\n"b, c",d,2.5,2021-02-03\n'),
    (
        "csv",
        "sep=;\nFrom;To;Type;weight;time\n1;2.0;Directed;0,5;13/2/2021\n2;3.0;Undirected;1;1/2/2021",
    ),
    ("txt", "# nodes 6\n0 1 {}\n1  2 {'weight': 1}\n# more\n2\t3 # last\n"),
    ("txt", "% bip posweighted\n% 3 2 2\n1 1 2 10\n1 2 1 20\n2 2 5 30\n"),
    ("txt", "% asym dynamic\n% 2 4 4\n1 2 +1\n2 3 1\n"),
    ("txt", '"from" "to" "weight"\n"1" "é" "b" 2\n"2" "b" "c" 1\n'),
    ("tsv", "#id\tuser_id\titem_id\n" + "".join(f"{i}\t{i % 3}\tx{i % 4}\n" for i in range(12))),
    ("csv", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n"),
    ("csv", "source,target,label\n1,2,1\n2,NA,1\n3,1,0\n-,4,1\n"),
    ("csv", "from,to,weight\na,a,0\na,b,2\nb,a,2\nb,b,0\n"),
    ("csv", "node,age,town\na,3,x\nb,,y\n1,2.5,NA\n"),
    ("matrix", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n"),
    ("matrix", '"V1" "V2" "V3"\n"1" 0 NA TRUE\n"2" 1 0 2\n"3" 0 0 0\n'),
    ("matrix", "Visits;;\nplant;bee;fly\niris;0,5;\nrose;-;2\n#x;1;1\n"),
    ("matrix", "user\t1\t2\n1\t0\t5\n2\t1\t0\n3\t1\t1\n"),
    ("matrix", "0 1 0\n1 0 1e0\n0 1 0\n"),
    ("adjlist", "# x\n1 2 3\n2 3 NA\n4\n"),
    ("adjlist", "a: b, c\nb: c\nd:\n"),
    ("sif", "source\trelation\ttarget\na\tpp\tb\n"),
    ("sif", "a pp b c\nb pd c\nd\n"),
    ("mtx", MTX + "coordinate real general\n%\n3 3 3\n1 2 1.5\n2 1 1.5\n3 1 2\n"),
    ("mtx", MTX + "array real skew-symmetric\n3 3\n1\n0\n2\n"),
    ("mtx", MTX + "array integer general\n2 3\n1\n0\n2\n0\n0\n1\n"),
    ("net", '*Vertices 3 1\n1 "a b"\n2 c\n*Arcs\n1 2 2\n*Edgeslist\n1 3\n*Matrix\n0 1\n'),
    (
        "gml",
        'graph [ directed 1 node [ id 1 label "&amp;" bipartite 0 ] # x\n'
        "node [ id 2 bipartite 1 g [ x 1 ] ] edge [ source 1 target 2 weight 2e-05 time 3 ] ]",
    ),
    (
        "graphml",
        '<graphml><key id="w" for="edge" attr.name="weight"><default>1</default></key>'
        '<graph edgedefault="directed"><node id="a"><graph><node id="b"/></graph></node>'
        '<edge source="a" target="b" directed="false"><data key="w">2</data></edge>'
        "</graph></graphml>",
    ),
    (
        "gexf",
        '<gexf><graph><attributes class="edge"><attribute id="0" title="time"/></attributes>'
        '<nodes><node id="a" label="x"/><node id="b"/></nodes><edges><edge source="a" target="b">'
        '<attvalues><attvalue for="0" value="2020-01-01"/></attvalues></edge>'
        "</edges></graph></gexf>",
    ),
    (
        "json",
        '{"directed": true, "nodes": [{"id": "a", "bipartite": 0}, {"id": [1, 2], "bipartite": 1}],'
        ' "links": [{"source": "a", "target": [1, 2], "weight": 1, "time": 2}]}',
    ),
    ("json", '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}'),
]
TOKENS = [*'\n\n\t ,;|"#%*[]{}<>-.01', "", "9" * 12, "9" * 30, "1e999", "nan", "null", "\xa0", "²"]
OPTIONS = {
    "columns": [(0, 1), (2, 1), ("source", "target"), ("from", 1)],
    "directed": [True, False],
    "two_mode": [True, False],
    "weight": [True, 2, "weight"],
    "time": ["time", 3],
    "header": [True, False],
    "comments": [True, False],
    "delimiter": [" ", ",", "::", "#", "-", "]"],
    "where": [{"label": 1}, {2: [1, "2"]}, {"weight": 2}, {"interaction": "pp"}],
    "drop_missing": [True],
    "time_format": ["%Y-%m-%d", "%m.%Y"],
    "format": ["edgelist", "matrix", "adjlist", "gml", "pajek", "mtx", "json", "sif", "gexf"],
    "features": [["bipartite"], ["id", "weight"]],
}
ROLES = ["edges"] * 10 + ["features", "similarity"] * 2
ROLES += ["read_graph", "pairs", "test_edges", "newer_graph"]
PAIRS = [("a", "b"), (1, 2)]


def mutate_content(content: bytes, rng: random.Random) -> bytes:
    """Replace some slices by a token, a random byte, part of another sample, or repetitions."""
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 8])):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 2, 5, 20])
        excerpt = rng.choice(SAMPLES)[1].encode()[rng.randrange(40) :][: rng.randrange(30)]
        max_repeat_count = 3000 if len(content) < 999 else 3
        repeated = content[start:stop] * rng.choice([2, 2, 2, 30, max_repeat_count])
        token = rng.choice(TOKENS).encode()
        replacement = rng.choice([token, token, token, b"", excerpt, repeated, rng.randbytes(1)])
        content = content[:start] + replacement + content[stop:]
    return content


def compress_zip(content: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("edges.csv"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def check_invariants(edges: Edges) -> None:
    arrays = edges._arrays
    assert arrays.x.dtype == arrays.y.dtype == np.uint32
    assert arrays.x.shape == arrays.y.shape
    assert (np.maximum(arrays.x, arrays.y) < len(arrays.labels)).all()
    if arrays.is_right_node is not None:
        assert (arrays.is_right_node[arrays.y] & ~arrays.is_right_node[arrays.x]).all()
    assert repr(edges)
    if len(arrays.labels) < 10_000:  # networkx would exceed the timeout on a declared node count
        assert len(edges.to_networkx()) == len(arrays.labels)


def read_in_role(path: Path, role: str, options: dict, graph: Graph) -> None:
    """Read `path` as one of `ROLES`. Later tables refer to `graph`."""
    match role:
        case "edges":
            check_invariants(Edges(path, **options))
        case "read_graph":
            read_graph(path, format=options.get("format"))
        case "pairs" | "test_edges":
            read_pair_table(path, graph, are_edges=role == "test_edges")
        case "newer_graph":
            read_newer_graph(path, graph)
        case "features" | "similarity" if options.get("two_mode"):
            check_invariants(Edges(PAIRS, two_mode=True, **{role: {0: path, 1: path}}))
        case _:
            check_invariants(Edges(PAIRS, **{role: path}))


def raise_timeout(*_: object) -> None:
    raise SystemError("timeout")  # a TimeoutError is an OSError, which the readers translate


def main(seconds: float = 600, seed: float = 0) -> int:
    """Print each distinct unexpected exception, and return how many there are."""
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE, MAX_ADDRESS_SPACE))
    signal.signal(signal.SIGVTALRM, raise_timeout)
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    rng = random.Random(seed)
    outcomes = Counter()
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as directory:
        graph_path = Path(directory, "known.csv")
        graph_path.write_text("source,target\na,b\nb,1\n1,2\n")
        graph = Graph(to_edge_arrays(graph_path))
        while time.monotonic() < deadline:
            suffix, text = rng.choice(SAMPLES)
            content = mutate_content(text.encode(), rng)
            if rng.random() < 0.05:
                compress = rng.choice([gzip.compress, bz2.compress, compress_zip])
                content = mutate_content(compress(content), rng)
            path = Path(directory, f"graph.{suffix}")
            path.write_bytes(content)
            role = rng.choice(ROLES)
            options = {"format": "matrix"} if suffix == "matrix" else {}
            for name, values in OPTIONS.items():
                if rng.random() < 0.1:
                    options[name] = rng.choice(values)

            signal.setitimer(signal.ITIMER_VIRTUAL, TIMEOUT_SECONDS)
            try:
                read_in_role(path, role, options, graph)
                outcomes["read"] += 1
            except ValueError:
                outcomes["rejected"] += 1
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                failure = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
                if not outcomes[failure]:
                    print(failure, error, role, options, content[:300], len(content), flush=True)
                outcomes[failure] += 1
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(dict(outcomes))
    return len(outcomes.keys() - {"read", "rejected"})


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
