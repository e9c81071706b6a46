#!/usr/bin/env bash
# Prints the table of docs/ranks.md in under a minute. It needs mpich and libmpich-dev.
#
#     tests/bench/ranks.sh PREFIX [NET...]
#
# PREFIX holds an installed copy. Each NET is an auto-encoder, or has ten classes or more.
#
# shellcheck disable=SC2046 # pkg-config's words are meant to be split.
set -euo pipefail

prefix=$(realpath "$1")
shift
[[ $# -gt 0 ]] || set -- lenet5 lenet-relu masci-cifar vgg-small
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mpicc -cc=cc -std=c23 -O2 "$(dirname "$0")/ranks.c" $(pkg-config --cflags --libs convae) -lm \
    -o "$work/ranks"
mpirun -n 2 -bind-to core "$work/ranks" "$@"
