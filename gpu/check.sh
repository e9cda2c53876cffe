#!/bin/bash
# Usage: gpu/check.sh BUILD
# The conformance suite, the benchmark and compute-sanitizer on an NVIDIA card. It needs no network
# and no data, and of the build only test_backend, bench/gpu and libsaep-cuda.so.
set -euo pipefail
PATH=$PATH:/usr/local/cuda/bin

echo "== conformance"
"$1/test_backend" cuda

echo "== benchmark"
"${PYTHON:-python3}" "$(dirname "$0")/../bench/gpu.py" "$1/bench/gpu"

# Last, so that a toolkit without it still gives the other results.
for tool in memcheck racecheck synccheck; do
    echo "== compute-sanitizer --tool $tool"
    compute-sanitizer --tool $tool --error-exitcode 1 "$1/test_backend" cuda
done
