#!/bin/bash
# Usage: gpu/check.sh [build]
# The conformance suite, compute-sanitizer and the benchmark on an NVIDIA card; or only their build.
# It needs a C compiler, CUDA and PyTorch: no CMake, no other library, no network and no data.
set -euo pipefail
cd "$(dirname "$0")/.."
out=${GPU_BUILD:-build-gpu}
PATH=$PATH:/usr/local/cuda/bin
mkdir -p "$out"

# As in cmake/compiler.cmake. The linker drops what would need other libraries.
flags=(-std=gnu11 -O2 -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections
    -D_GNU_SOURCE -Iinclude -Isrc)
declare -A isas=([GENERIC]="")
case $(uname -m) in
x86_64)
    isas[AVX2]="-mavx2 -mfma -mf16c"
    isas[AVX512]="${isas[AVX2]} -mavx512f -mavx512bw -mavx512dq -mavx512vl"
    ;;
aarch64) isas[NEON]="" ;;
esac

objects=()
compilations() {
    for source in src/{base,kernels,task,net,net/layers,train,train/sgd,train/device}/*.c src/data/splits.c; do
        if [[ $source == *.simd.c ]]; then
            for isa in "${!isas[@]}"; do
                objects+=("$out/${source//\//_}.$isa.o")
                echo "${isas[$isa]} -DSIMD_$isa $source -o ${objects[-1]}"
            done
        else
            objects+=("$out/${source//\//_}.o")
            echo "$source -o ${objects[-1]}"
        fi
    done
}

echo "== building in $out"
read -ra compiler <<<"${CC:-cc}"
compilations >"$out/compilations"
xargs -L 1 -P "${JOBS:-$(nproc)}" "${compiler[@]}" "${flags[@]}" -c <"$out/compilations"
link() { "${compiler[@]}" "${flags[@]}" "$@" "${objects[@]}" -Wl,--gc-sections -pthread -lm -ldl; }
link -o "$out/test_backend" tests/backend/*.c
link -o "$out/gpu" bench/gpu.c
nvcc --options-file gpu/nvcc.options -arch="${CUDA_ARCH:-native}" -lineinfo -Igpu -Iinclude -Isrc \
    -o "$out/libsaep-cuda.so" gpu/cuda.cu
[ "${1:-}" != build ] || exit 0

echo "== conformance"
"$out/test_backend" cuda

echo "== benchmark"
"${PYTHON:-python3}" bench/gpu.py "$out/gpu"

# Last, so that a toolkit without it still gives the other results.
for tool in memcheck racecheck synccheck; do
    echo "== compute-sanitizer --tool $tool"
    compute-sanitizer --tool $tool --error-exitcode 1 "$out/test_backend" cuda
done
