#!/bin/bash
# Usage: .ci/check_no_readers.sh BUILD
# Built with none of the optional libraries, saep still fits a CSV and names what it lacks.
set -euo pipefail
build=$1

cmake -B "$build" -GNinja -DSAEP_WERROR=ON -DSAEP_MPI=OFF -DSAEP_TESTS=OFF \
    -DSAEP_WITH_{ZLIB,PNG,JPEG,ARCHIVE,EXPAT}=OFF >/dev/null
cmake --build "$build" --target saep
cd "$build"
seq 40 | awk 'BEGIN { print "x,y" } { print $1 / 7 "," ($1 > 20) }' >table.csv
./saep fit table.csv --target y --preset paper --steps 20 --rounds 2 --quiet -o table.saep
gzip -f table.csv
{ ./saep predict table.saep table.csv.gz 2>&1 || true; } | grep zlib1g-dev
