#!/bin/sh
# Usage: scripts/duckdb.sh FOLDER
# Installs DuckDB's C library, which reads Parquet, from conda-forge: Debian 12 has no package of it.
set -eu

case $1 in /*) folder=$1 ;; *) folder=$PWD/$1 ;; esac

if [ ! -f "$folder/lib/libduckdb.so" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Going on without DuckDB's C library, which reads Parquet. Install micromamba, or put"
        echo "libduckdb.so (1.4 or later) from DuckDB's own releases into $1/lib."
        exit 0
    }
    echo "Installing DuckDB's C library into $1"
    "$installer" create --quiet --yes --prefix "$folder" --override-channels -c conda-forge \
        'libduckdb>=1.4,<2'
fi
echo "To read Parquet: export LD_LIBRARY_PATH=$folder/lib"
