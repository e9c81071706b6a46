#!/usr/bin/env bash
# Runs examples/mpi under mpirun against an installed copy. It needs mpich and libmpich-dev.
#
#     tests/mpi.sh PREFIX DATA
#
# DATA holds digits.
#
# shellcheck disable=SC2046 # pkg-config's words are meant to be split.
set -euo pipefail

example=$(cd "$(dirname "$0")/../examples/mpi" && pwd)/train_mpi.c
prefix=$(realpath "$1")
data=$(realpath "$2")
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A model's values, one to a line. They follow the header and its length.
values_of() {
    od -An -v -w4 -t f4 -j $((8 + $(od -An -N8 -t u8 "$1"))) "$1"
}

# Fails unless all values agree to 1e-4 of the largest.
alike() {
    paste <(values_of "$1") <(values_of "$2") | awk '
        function size(x) { return x < 0 ? -x : x }
        size($1) > largest { largest = size($1) }
        size($1 - $2) > gap { gap = size($1 - $2) }
        END { printf "%d values differ by at most %g\n", NR, gap; exit !(gap < 1e-4 * largest) }'
}

if ldd "$prefix/lib/libconvae.so" | grep libmpi; then
    echo 'the library links MPI' >&2
    exit 1
fi
mpicc -cc=cc "$example" $(pkg-config --cflags --libs convae) -Wall -Wextra -Wpedantic -Werror \
    -o train_mpi

# Without ties between maxima or at zero, which rounding could turn.
echo 'input 1x28x28; conv 6 5; tanh; avgpool 2; dense 20; tanh; dense 10; softmax' >smooth.net
"$prefix/bin/convae" train smooth.net "$data" --batch 64 --epochs 2 -o alone
timeout 120 mpirun -n 2 ./train_mpi smooth.net "$data" 32 2 together
alike alone together

# The comparison does tell runs apart.
timeout 120 mpirun -n 1 ./train_mpi smooth.net "$data" 32 2 undoubled
if alike alone undoubled; then
    echo 'half the batch gave the same weights' >&2
    exit 1
fi
