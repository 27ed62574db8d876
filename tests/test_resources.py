"""Cores and memory under the limits of a container."""

import os
from types import SimpleNamespace

import networkx as nx
import psutil
import pytest
from scipy import sparse

from nx_dcclp import _resources, top_links
from nx_dcclp._parallel import Workers

GB = 10**9
V2 = "30 20 0:26 / {0}/all rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "31 20 0:27 {root} {{0}}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 20 0:28 {root} {{0}}/memory rw - cgroup cgroup rw,memory\n"
)


def make_cpu_v1_files(group, quota):
    return {f"{group}/cpu.cfs_quota_us": quota, f"{group}/cpu.cfs_period_us": 100000}


@pytest.fixture
def mock_cgroups(tmp_path, monkeypatch):
    """Provide a function that simulates cgroups on a host with 8 allowed cores and 64 GB."""
    directory = tmp_path / "with space"
    monkeypatch.setattr(_resources, "_PROCESS_DIRECTORY", directory)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))

    def mock_cgroups(groups, mounts, files):
        mounts = mounts.format(str(directory).replace(" ", r"\040"))
        for name, content in ({"cgroup": groups, "mountinfo": mounts} | files).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(f"{content}\n")

    return mock_cgroups


CASES = {
    "no groups": ("", "", {}, 8, 64),
    "no limits": ("0::/", V2, {"all/cpu.max": "max 100000", "all/memory.max": "max"}, 8, 64),
    "v2": ("0::/", V2, {"all/cpu.max": "250000 100000", "all/memory.max": 2 * GB}, 3, 2),
    "part of a core": ("0::/", V2, {"all/cpu.max": "1000 100000"}, 1, 64),
    "above the host": ("0::/", V2, {"all/cpu.max": "99 1", "all/memory.max": 99 * GB}, 8, 64),
    "v2, nested": (
        "0::/pod/app",
        V2,
        {"all/pod/cpu.max": "2 1", "all/pod/app/cpu.max": "4 1", "all/other/cpu.max": "1 1"}
        | {"all/pod/memory.max": 5 * GB, "all/pod/app/memory.max": 3 * GB},
        2,
        3,
    ),
    "v1, nested, beside v2": (
        "4:memory:/m/app\n3:cpuset:/x\n2:cpu,cpuacct:/c/app\n0::/",
        V2 + V1.format(root="/"),
        make_cpu_v1_files("cpu/c", 400000)
        | make_cpu_v1_files("cpu/c/app", -1)
        | {"memory/m/memory.limit_in_bytes": GB, "memory/m/app/memory.limit_in_bytes": 2**63},
        4,
        1,
    ),
    "v1, one branch mounted": (
        "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a",
        V1.format(root="/docker/a"),
        make_cpu_v1_files("cpu", 200000) | {"memory/memory.limit_in_bytes": 7 * GB},
        2,
        7,
    ),
    "another branch mounted": (
        "2:cpu:/b",
        V1.format(root="/a"),
        make_cpu_v1_files("cpu", 1000),
        8,
        64,
    ),
    "outside the namespace": ("0::/../b", V2, {"all/cpu.max": "1 1"}, 8, 64),
    "malformed": ("?\n0::/", "?\n" + V2, {"all/cpu.max": "5 0", "all/memory.max": ""}, 8, 64),
}


@pytest.mark.parametrize("case", CASES)
def test_cgroup_limits_apply(mock_cgroups, case):
    *cgroups, core_count, gigabytes = CASES[case]
    mock_cgroups(*cgroups)
    assert (_resources.count_usable_cores(), _resources.get_memory_limit()) == (
        core_count,
        gigabytes * GB,
    )
    assert (Workers().thread_count, Workers(n_jobs=20).thread_count) == (core_count, 20)


def test_result_above_the_cgroup_memory_limit_raises_memory_error(mock_cgroups):
    mock_cgroups("0::/", V2, {"all/memory.max": GB // 10})
    with pytest.raises(MemoryError, match=r"0\.2 GB, and this process may use 0\.1 GB"):
        top_links(nx.star_graph(2000), 10**6, "cn")


def test_memory_guard_works_without_sysconf_or_cgroups(monkeypatch, tmp_path):
    """Windows has neither."""
    monkeypatch.delattr(os, "sysconf", raising=False)
    monkeypatch.setattr(_resources, "_PROCESS_DIRECTORY", tmp_path)
    assert _resources.get_memory_limit() == psutil.virtual_memory().total
    with pytest.raises(MemoryError, match="Lower k"):
        top_links(sparse.csr_array((10**6, 10**6)), 10**11, "cn")
