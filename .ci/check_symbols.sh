#!/bin/bash
# Usage: .ci/check_symbols.sh BUILD [--update]
# The libraries export what saep.h declares and what tests/golden lists, and nothing else.
set -euo pipefail
export LC_ALL=C
build=$1

exported() { nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' | sort; }

for library in saep saep-predict; do
    list=tests/golden/lib$library.symbols
    [ "${2-}" != --update ] || exported -D "$build/lib$library.so" >"$list"
    if ! diff "$list" <(exported -D "$build/lib$library.so"); then
        echo "The exported symbols changed. If that is meant, run: $0 $build --update"
        exit 1
    fi
    diff "$list" <(exported "$build/lib$library.a")
done
diff tests/golden/libsaep.symbols \
    <(cc -E -P include/saep.h | grep -oE '\bsaep_[a-z0-9_]+\(' | tr -d '(' | sort -u)

if readelf -d "$build/libsaep-predict.so" | grep NEEDED |
    grep -vE '\[(libjansson|libutf8proc|libxxhash|libm|libc|libpthread|ld-linux[^.]*)\.so'; then
    echo "libsaep-predict may need only Jansson, utf8proc, xxHash and the C library"
    exit 1
fi
echo "the exported symbols are as listed"
