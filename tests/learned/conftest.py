import pytest


@pytest.fixture
def reduce_training(set_thresholds):
    """Fit quickly, for a test that does not depend on accuracy."""
    set_thresholds(max_split_count=3, max_window_count=2, max_training_steps=150)


@pytest.fixture(params=["dense", "kernels"])
def solver(request, set_thresholds):
    """Compute the features of a small graph in each of the two ways."""
    if request.param == "kernels":
        set_thresholds(max_dense_node_count=0)
