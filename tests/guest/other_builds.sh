#!/usr/bin/env bash
# The tests of a good guest, in builds other than the usual one.
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../../tools/setup.sh"
set -euo pipefail

usage="Usage: tests/guest/other_builds.sh races|pthread|openmp|serial FOLDER
races runs threads under ThreadSanitizer. The others run with that build of Debian's OpenBLAS,
which is unpacked in FOLDER and leaves the system's alone."
(($# == 2)) || die "$usage"
mkdir -p "$2"
out=$(cd "$2" && pwd)

# build NAME OPTIONS TARGET...
build() {
    local options
    read -ra options <<<"$2"
    configure "$out/$1" -Dtests=enabled --werror "${options[@]}"
    ninja -C "$out/$1" "${@:3}"
}

races() {
    local suite suites=(tests/test-{guest-threads,data-studio})
    build races "-Db_sanitize=thread -Db_lundef=false -Doptimization=1 -Dc_args=-g1" "${suites[@]}"
    # The sanitizer cannot follow a child that starts threads, if its parent had any.
    export OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1
    for suite in "${suites[@]}"; do
        "$out/races/$suite"
    done
}

with_openblas() {
    local unpacked=$out/openblas-$1 library suite
    local suites=(tests/test-{guest-{threads,process,address_space},ops-conv})
    if [[ ! -d $unpacked ]]; then
        (cd "$out" && apt-get download "libopenblas0-$1")
        dpkg-deb -x "$out/libopenblas0-$1"_*.deb "$unpacked"
    fi
    build plain "" "${suites[@]}"
    library=$(find "$unpacked" -name libopenblas.so.0)
    [[ -f $library ]] || die "$unpacked holds no OpenBLAS"
    # A search path would lose to the one that is linked into the programs.
    for suite in "${suites[@]}"; do
        LD_PRELOAD=$library "$out/plain/$suite"
    done
}

case $1 in
races) races ;;
pthread | openmp | serial) with_openblas "$1" ;;
*) die "$usage" ;;
esac
