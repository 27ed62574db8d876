"""The description of the "dcclp" backend, which is loaded during every ``import networkx``.

It is outside the package and imports nothing, so it is cheap and cannot form an import cycle.
"""

_PREDICTORS = (
    "adamic_adar_index",
    "cn_soundarajan_hopcroft",
    "common_neighbor_centrality",
    "jaccard_coefficient",
    "preferential_attachment",
    "ra_index_soundarajan_hopcroft",
    "resource_allocation_index",
    "within_inter_cluster",
    # The dispatcher ignores these unless networkx has them.
    "cclp_index",
    "dcclp_index",
    "katz_index",
    "tpsr3_index",
)


def get_info() -> dict[str, object]:
    notes = dict.fromkeys(
        _PREDICTORS, "Without `ebunch`, the pairs are the same but their order may differ."
    )
    notes["closeness_centrality"] = "For undirected graphs, without `distance` or `sp`."
    return {
        "backend_name": "dcclp",
        "project": "nx-dcclp",
        "package": "nx_dcclp",
        "short_summary": "Compiled, multi-threaded link prediction and closeness.",
        "functions": {name: {"additional_docs": note} for name, note in notes.items()},
    }
