"""A pytest plug-in for CI, where a skipped test fails: whatever a test needs must be installed.

Tests that need what cannot be installed are not collected on a machine that lacks it.
"""

import shutil
import subprocess
from pathlib import Path

import pytest


def succeeds(command):
    return subprocess.run(command, shell=True, capture_output=True, check=False).returncode == 0


def has_feature(name):
    return name in Path("/proc/cpuinfo").read_text(encoding="utf-8").split()


# A part of a test's name, and whether this machine can run it.
APPLIES = {
    "test_the_vector_instruction_sets": lambda: has_feature("avx512bw"),
    "test_recorded_models.py": lambda: has_feature("avx2") or has_feature("asimd"),
    "network_namespaces": lambda: succeeds(
        "unshare --net --mount ip link add name near type veth peer name far"
    ),
    "through_duckdb": lambda: (
        (Path(__file__).parents[1] / "build-duckdb/lib/libduckdb.so").exists()
        or any(map(shutil.which, ("micromamba", "mamba", "conda")))
    ),
    "test_without_a_cuda_device": lambda: (
        shutil.which("nvcc") or Path("/usr/local/cuda/bin/nvcc").exists()
    ),
}


def pytest_collection_modifyitems(config, items):
    for name, applies in APPLIES.items():
        named = [item for item in items if name in item.nodeid]
        if named and not applies():
            config.hook.pytest_deselected(items=named)
            items[:] = [item for item in items if item not in named]


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
