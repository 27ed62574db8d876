"""Recompute the paper's Tables 1 to 5, and print each cell beside the published one."""

from collections import defaultdict

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import shortest_path

from nx_dcclp import evaluate, read_graph

from .data import build_parser, find_network, get_closeness_options, print_heading, print_row
from .download import read_csv_rows

MISMATCHED_NETWORKS = ("dolphins", "grassland")  # the public files differ from the paper's


def read_published_tables():
    """Return {table: {network: {column: value}}}, and DCCLP's parameters for each network."""
    tables = defaultdict(lambda: defaultdict(dict))
    params = {}
    for row in read_csv_rows("paper-tables.csv"):
        tables[row["table"]][row["network"]][row["index"]] = float(row["value"])
        if row["index"] == "dcclp":  # keep the first: Tables 4 and 5 misprint FWFW's alpha
            params.setdefault(row["network"], {key: float(row[key]) for key in ("alpha", "theta")})
    for row in read_csv_rows("paper-table-3.csv"):
        network = row.pop("network")
        for column, text in row.items():
            parse = int if column in ("nodes", "edges") else float
            tables["3"][network][column] = parse(text.replace(",", ""))
    return tables, params


def compute_statistics(G):
    """Return a row of Table 3, with the paper's conventions for leaves and unreachable pairs."""
    degrees = np.array([degree for _, degree in G.degree])
    clustering = np.where(degrees == 1, 1, list(nx.clustering(G).values()))
    distances = shortest_path(nx.to_scipy_sparse_array(G), unweighted=True)
    return {
        "nodes": len(G),
        "edges": G.number_of_edges(),
        "mean_degree": degrees.mean(),
        "mean_clustering": clustering.mean(),
        "density": nx.density(G),
        "degree_heterogeneity": np.mean(degrees**2) / degrees.mean() ** 2,
        "mean_distance": distances[np.isfinite(distances)].sum() / (len(G) * (len(G) - 1)),
    }


def evaluate_network(G, name, index_names, dcclp_params, runs, keep_connected):
    """Evaluate indices by the paper's protocol, which ranks the pairs of isolated nodes too."""
    closeness = get_closeness_options(name)
    params = {"dcclp": dcclp_params | closeness, "ccnc": closeness}
    indices = {index: (index, params.get(index, {})) for index in index_names}
    return evaluate(
        G, indices, runs=runs, keep_connected=keep_connected, include_isolated=True, seed=0
    )


def print_table(title, published, measured):
    """Print "measured (published)" for each cell, then the errors over the matching networks."""
    columns = list(next(iter(published.values())))
    print(f"\n{title}")
    print_heading("network", *(column.replace("_", " ") for column in columns))
    for network, row in published.items():
        cells = (
            f"{format_value(measured[network][column])} ({format_value(row[column])})"
            for column in columns
        )
        print_row(f"{network}*" if network in MISMATCHED_NETWORKS else network, *cells)
    networks = [network for network in published if network not in MISMATCHED_NETWORKS]
    errors = np.abs(
        [
            [measured[network][column] - published[network][column] for network in networks]
            for column in columns
        ]
    )
    print_row("mean error", *(f"{column.mean():.4f}" for column in errors))
    print_row(
        "max error", *(f"{column.max():.4f} {networks[column.argmax()]}" for column in errors)
    )


def format_value(value):
    return str(value) if isinstance(value, int) else f"{value:.4f}"


def select_metric(results, metric):
    return {
        network: {index: result.get_metric(metric) for index, result in evaluation.items()}
        for network, evaluation in results.items()
    }


def main():
    parser = build_parser(__doc__)
    parser.add_argument("--runs", type=int, default=100, help="default: 100, as in the paper")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    tables, params = read_published_tables()
    # Read all networks first, so that a download cannot fail after minutes of work.
    graphs = {name: read_graph(find_network(args.directory, name)) for name in tables["3"]}

    def evaluate_table(table, keep_connected):
        return {
            name: evaluate_network(graphs[name], name, row, params[name], args.runs, keep_connected)
            for name, row in tables[table].items()
        }

    print("A cell is the measured value, then the published one in parentheses. The errors omit")
    print("the networks marked *, whose public files differ from the paper's.", flush=True)
    plain = evaluate_table("1", keep_connected=False)
    connected = evaluate_table("1", keep_connected=True)
    mixed = {name: {**plain[name], "dcclp": connected[name]["dcclp"]} for name in plain}
    protocols = {
        "as published: DCCLP with keep_connected, the others with the plain split": mixed,
        "all with the plain split": plain,
        "all with keep_connected": connected,
    }
    for table, title, metric in ("1", "AUC", "auc"), ("2", "precision", "precision"):
        for protocol, results in protocols.items():
            measured = select_metric(results, metric)
            print_table(f"Table {table}, {title}, {protocol}", tables[table], measured)
    statistics = {name: compute_statistics(G) for name, G in graphs.items()}
    print_table("Table 3, the networks", tables["3"], statistics)
    results = evaluate_table("4", keep_connected=True)
    print_table("Table 4, AUC", tables["4"], select_metric(results, "auc"))
    print_table("Table 5, precision", tables["5"], select_metric(results, "precision"))


if __name__ == "__main__":
    main()
