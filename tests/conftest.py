import os

import pytest
from hypothesis import HealthCheck, settings

from nx_dcclp._config import thresholds

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The test graphs are tiny, so by default they would rarely reach the compiled kernels.
# NUMBA_DISABLE_JIT=1 runs the same tests interpreted.
thresholds.max_interpreted_seconds = 0
thresholds.max_deferred_work = 0


@pytest.fixture
def set_thresholds(monkeypatch):
    """Provide a function that overrides fields of `thresholds` until the test ends."""

    def set_thresholds(**values):
        for name, value in values.items():
            monkeypatch.setattr(thresholds, name, value)

    return set_thresholds


@pytest.fixture
def lower_size_thresholds(set_thresholds):
    """Send tiny graphs through the code for large ones: threads, many blocks, hubs and bounds."""
    set_thresholds(
        min_threaded_work=1,
        max_block_work=300,
        max_block_pairs=10,
        max_unscheduled_pairs=1,
        iterator_batch_pairs=20,
        min_start_degree=3,
        min_bounded_work=0,
        min_hub_degree=2,
        min_large_hub_work=0,
        min_bounded_closeness_work=0,
        extra_shortlist_size=0,
        bfs_batch_size=5,
    )
