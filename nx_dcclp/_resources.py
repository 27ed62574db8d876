"""The CPU cores and the memory that this process may use.

In a container the operating system reports the resources of the whole host. The effective limits
are those of the process's control group (cgroup) and of its ancestors, which are read once.
"""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_PROCESS_DIRECTORY = Path("/proc/self")
# A line of /proc/self/cgroup. Groups: controllers, cgroup path.
_MEMBERSHIP_PATTERN = r"(?m)^\d+:(.*?):(.*)"
# A line of /proc/self/mountinfo. Groups: root, mount point, file system type, options.
_MOUNT_PATTERN = r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S* (\S+)"
_BYTES_PER_LINK = 200  # a tuple, its float, a list item and the arrays that they are built from


def count_usable_cores() -> int:
    """Return the number of cores that the CPU affinity and the cgroup quota allow."""
    affinity_count = os.process_cpu_count() or 1
    return math.ceil(min(affinity_count, _read_cgroup_cpu_limit(_PROCESS_DIRECTORY)))


def get_memory_limit() -> int:
    """Return the physical memory or the cgroup memory limit in bytes, whichever is lower."""
    return min(psutil.virtual_memory().total, _read_cgroup_memory_limit(_PROCESS_DIRECTORY))


def check_result_memory(link_count: int) -> None:
    """Raise `MemoryError` if a list of `link_count` tuples would exceed the memory limit."""
    required_bytes = link_count * _BYTES_PER_LINK
    limit_bytes = get_memory_limit()
    if required_bytes > limit_bytes:
        raise MemoryError(
            f"{link_count:,} links need about {required_bytes / 1e9:,.1f} GB, and this process "
            f"may use {limit_bytes / 1e9:,.1f} GB. Lower k, pass fewer sources at a time, or "
            "stream every pair by iterating over dcclp_index(G) or another *_index function."
        )


@cache
def _read_cgroup_cpu_limit(process_directory: Path) -> float:
    """Return the lowest CPU quota in cores, or infinity if there is none."""
    limit = math.inf
    for group in _iter_cgroup_directories(process_directory, "cpu"):
        version_2 = _read_limits(group / "cpu.max")
        version_1 = _read_limits(group / "cpu.cfs_quota_us")
        version_1 += _read_limits(group / "cpu.cfs_period_us")
        match version_2 or version_1:
            case [quota, period]:
                limit = min(limit, quota / period)
    return limit


@cache
def _read_cgroup_memory_limit(process_directory: Path) -> int:
    """Return the lowest memory limit in bytes, or `sys.maxsize` if there is none."""
    limits = [sys.maxsize]
    for group in _iter_cgroup_directories(process_directory, "memory"):
        limits += _read_limits(group / "memory.max")
        limits += _read_limits(group / "memory.limit_in_bytes")
    return min(limits)


def _iter_cgroup_directories(process_directory: Path, controller: str) -> Iterator[Path]:
    """Yield the directories of the process's cgroup and of its visible ancestors.

    Version 1 has one hierarchy for each controller. Version 2 has a single hierarchy, whose list
    of controllers is empty. A mount may expose only the subtree that starts at its `root`.
    """
    cgroup_paths: dict[str, str] = {}
    memberships = re.findall(_MEMBERSHIP_PATTERN, _read_text(process_directory / "cgroup"))
    for controllers, path in memberships:
        cgroup_paths |= dict.fromkeys(controllers.split(","), path)

    mounts = re.findall(_MOUNT_PATTERN, _read_text(process_directory / "mountinfo"))
    for root, mount_point, file_system, options in mounts:
        if file_system == "cgroup" and controller not in options.split(","):
            continue
        with suppress(KeyError, ValueError):  # the process is outside this hierarchy or subtree
            path = cgroup_paths[controller if file_system == "cgroup" else ""]
            relative_path = Path(path).relative_to(_unescape_mount_path(root))
            if ".." not in relative_path.parts:
                for group in relative_path, *relative_path.parents:
                    yield _unescape_mount_path(mount_point) / group


def _unescape_mount_path(field: str) -> Path:
    """Decode a path of mountinfo, in which whitespace is written as octal escapes."""
    return Path(re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field))


def _read_limits(file: Path) -> list[int]:
    """Return the positive integers in a file. That omits "max" and -1, which mean no limit."""
    return [int(word) for word in _read_text(file).split() if word.isdecimal() and int(word) > 0]


def _read_text(file: Path) -> str:
    """Return the content of a file, or "" if it cannot be read, as on other systems than Linux."""
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
