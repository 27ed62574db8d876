"""The networkx backend "dcclp". The dispatcher looks up its hooks and functions by name."""

from .communities import (
    cn_soundarajan_hopcroft,
    ra_index_soundarajan_hopcroft,
    within_inter_cluster,
)
from .dispatch import can_run, convert_from_nx, convert_to_nx, should_run
from .indices import (
    adamic_adar_index,
    cclp_index,
    closeness_centrality,
    common_neighbor_centrality,
    dcclp_index,
    jaccard_coefficient,
    katz_index,
    preferential_attachment,
    resource_allocation_index,
    tpsr3_index,
)

__all__ = [
    "adamic_adar_index",
    "can_run",
    "cclp_index",
    "closeness_centrality",
    "cn_soundarajan_hopcroft",
    "common_neighbor_centrality",
    "convert_from_nx",
    "convert_to_nx",
    "dcclp_index",
    "jaccard_coefficient",
    "katz_index",
    "preferential_attachment",
    "ra_index_soundarajan_hopcroft",
    "resource_allocation_index",
    "should_run",
    "tpsr3_index",
    "within_inter_cluster",
]
