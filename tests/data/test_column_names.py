import pytest

from nx_dcclp._data.column_names import are_two_roles, find_recognized_endpoints, is_outcome_name


@pytest.mark.parametrize(
    "names",
    [
        *("a/b", "x/y", "i/j", "u/v", "head/tail", "Start/End", "ego/alter", "follower/followed"),
        *("follower/followee", "citing_paper/cited_paper", "CALLER/CALLEE", "parent_id/child_id"),
        *("bait/prey", "predator/prey", "id/id", "teamA/teamB", "species_1/species_2"),
        *("gene/gene.1", "node/node_b", "start_station/end_station", "fromuser/touser"),
        *("SRCIP/DSTIP", "SrcNId/DstNId", "user/target_user", "origin/dest"),
    ],
)
def test_roles_of_one_entity_type(names):
    first, second = names.split("/")
    assert are_two_roles(first, second)
    assert are_two_roles(second, first)


@pytest.mark.parametrize(
    "names",
    [
        *("u/i", "uid/iid", "user/item", "User_ID/Item_ID", "left/right", "compound/target"),
        *("from_user/to_item", "member_1/group_1", "user_a/item_b", "author/paper"),
        *("student/class",),
    ],
)
def test_names_of_two_entity_types(names):
    first, second = names.split("/")
    assert not are_two_roles(first, second)
    assert not are_two_roles(second, first)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("weight TARGET Source", [2, 1]),
        ("id Node_1 Node_2", [1, 2]),
        ("u v from_id to_id", [2, 3]),
        ("head relation tail", []),
        ("column_0 column_1 column_2", []),
    ],
)
def test_recognized_endpoint_names(names, expected):
    assert find_recognized_endpoints(names.split()) == expected


def test_outcome_names():
    assert all(map(is_outcome_name, ["Y", "CLASS", "is_active", "label:float"]))
    assert not any(map(is_outcome_name, ["year", "classroom", "design", 1]))
