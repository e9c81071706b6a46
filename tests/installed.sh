#!/usr/bin/env bash
# Checks an installed copy as its users meet it, from outside the checkout.
#
#     tests/installed.sh command|exports|headers|examples|static PREFIX DATA
#
# DATA holds digits, and DATA-strings some strings of them.
#
# shellcheck disable=SC2046 # pkg-config's words are meant to be split.
set -euo pipefail

examples=$(cd "$(dirname "$0")/../examples" && pwd)
prefix=$2
data=$3
strings=$data-strings
strict=(-Wall -Wextra -Wpedantic -Werror)
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$examples"/*.c .

# Passes on its input, and fails unless that reports a test error under 5%.
has_learned() {
    awk '{ print } /^test error/ { good = $3 + 0 < 5 } END { exit !good }'
}

check_command() {
    cp -a "$prefix" moved
    env -u LD_LIBRARY_PATH ldd moved/bin/convae | grep "$(pwd -P)/moved/.*libconvae.so.1"
    env -u LD_LIBRARY_PATH moved/bin/convae info lenet5 | grep '60,000 trainable'
}

# Both libraries offer exactly the functions that the headers declare.
check_exports() {
    cc -E -P $(pkg-config --cflags convae) "$prefix/include/convae/convae.h" |
        grep -oE '\bconvae_\w+\(' | sed 's/^/T /; s/($//' | sort -u >declared
    grep -q convae_version declared
    nm -D --defined-only "$prefix/lib/libconvae.so" >shared
    grep -q 'convae_version@@CONVAE_1' shared
    awk '$2 != "A" { sub(/@.*/, ""); print $2, $3 }' shared | sort | diff declared -
    nm -g --defined-only "$prefix/lib/libconvae.a" | awk 'NF == 3 { print $2, $3 }' | sort |
        diff declared -
}

check_headers() {
    local header flags standard
    read -ra flags < <(pkg-config --cflags convae)
    for header in "$prefix"/include/convae/*.h; do
        echo "#include <convae/$(basename "$header")>" >alone.c
        # The host picks the standard, so the headers ask less than the library's own source.
        for standard in c99 c23 c++11 c++23; do
            cc -std="$standard" -x "${standard%??}" "${strict[@]}" "${flags[@]}" -fsyntax-only alone.c
        done
    done
    # Only linking shows a header that forgot extern "C".
    {
        echo '#include <convae/convae.h>'
        nm -g --defined-only "$prefix/lib/libconvae.a" |
            awk 'NF == 3 { print "auto *use_" $3 " = " $3 ";" }'
        echo 'int main() {}'
    } >linked.cc
    c++ linked.cc $(pkg-config --cflags --libs convae)
}

check_examples() {
    local source
    for source in *.c; do
        cc "$source" $(pkg-config --cflags --libs convae) -lm "${strict[@]}" -o "${source%.c}"
    done
    export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    ./stack_lenet "$data" model.safetensors | has_learned
    ./own_loop "$data" | has_learned
    ./read_strings "$strings" "$strings/labels.csv" 150 "$strings" |
        awk -F '[:, ]+' 'NR == FNR { text[$1] = $2; next } { print; right += text[$1] == $2 }
            END { exit !(right >= 15) }' "$strings/labels.csv" -
    ./few_labels "$data" 100 400 | has_learned
    ./denoise "$strings" 0.01 "$strings/000000.png" cleaned.png && grep -q PNG cleaned.png
    ./inspect "$strings" 0.01 "$strings" |
        awk '{ print; good += $2 == "good" } END { exit !(NR == 30 && good >= 15) }'
    ./dense_autoencoder "$data" | awk '{ print; loss[NR] = $3 } END { exit !(loss[2] < loss[1]) }'
    grep -q PNG denoising-repairs.png
    # The last line is that of the codes.
    "$examples/liblinear/compare" "$data" 200 | tail -n 1 | has_learned
    ./predict model.safetensors "$data" |
        awk '{ print; right += $4 == $NF } END { exit !(NR == 10 && right >= 9) }'
}

# The host has a function named like one inside the library.
check_static() {
    nm "$prefix/lib/libconvae.a" | grep ' t error_set$'
    echo 'void error_set(void) {}' >clash.c
    # OpenBLAS asks for the Fortran library, which may belong to another GCC than `cc`.
    ln -s "$(gfortran -print-file-name=libgfortran.a)" .
    # Debian's libtiff-4.pc leaves out the C++ library, which its LERC codec needs.
    cc -static own_loop.c clash.c $(pkg-config --static --cflags --libs convae) -lstdc++ -lm -L. \
        -o own_loop
    ./own_loop "$data" | has_learned
}

"check_$1"
