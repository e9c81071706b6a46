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

# build NAME SUITES [OPTION...]
build() {
    local suite targets=()
    for suite in $2; do
        targets+=("tests/test-$suite")
    done
    configure "$out/$1" -Dtests=enabled --werror "${@:3}"
    ninja -C "$out/$1" "${targets[@]}"
}

races() {
    local suite suites="guest-threads core-pool data-studio"
    build races "$suites" -Db_sanitize=thread -Db_lundef=false -Doptimization=1 -Dc_args=-g1
    # The sanitizer cannot follow a child that starts threads, if its parent had any.
    export OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1
    for suite in $suites; do
        # It also needs the address space laid out as it expects.
        setarch -R "$out/races/tests/test-$suite"
    done
}

with_openblas() {
    local suite suites="guest-threads guest-process guest-address_space guest-loading ops-conv"
    local unpacked=$out/openblas-$1 library
    if [[ ! -d $unpacked ]]; then
        (cd "$out" && apt-get download "libopenblas0-$1")
        dpkg-deb -x "$out/libopenblas0-$1"_*.deb "$unpacked"
    fi
    build plain "$suites"
    ninja -C "$out/plain" tools/convae/convae
    library=$(find "$unpacked" -name libopenblas.so.0)
    export LD_LIBRARY_PATH=${library%/*} LIBCONVAE=$out/plain/libconvae.so
    for suite in $suites; do
        [[ $suite == guest-loading || $(ldd "$out/plain/tests/test-$suite") == *"$library"* ]] ||
            die "test-$suite does not load $library"
        "$(find "$out/plain/tests" -type f -name "test-$suite")"
    done
}

case $1 in
races) races ;;
pthread | openmp | serial) with_openblas "$1" ;;
*) die "$usage" ;;
esac
