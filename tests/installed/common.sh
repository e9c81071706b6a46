# shellcheck shell=bash
# What the checks of built copies share. Sourcing it enters an empty folder, which is removed after.

# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"

strict=(-Wall -Wextra -Wpedantic -Werror)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# use_prefix PREFIX: lets compilers, programs and the shell find the copy that is installed there.
use_prefix() {
    prefix=$1
    export PATH=$prefix/bin:$PATH
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# compile SOURCE [OPTION...]: builds a C program here by pkg-config's flags, named as its source.
compile() {
    # shellcheck disable=SC2046 # pkg-config's words are meant to be split.
    cc "$@" $(pkg-config --cflags --libs convae) -lm "${strict[@]}" -o "$(basename "$1" .c)"
}

# Passes on its input, and fails unless that reports a test error under 5%.
has_learned() {
    awk '{ print } /^test error/ { good = $3 + 0 < 5 } END { exit !good }'
}

# fails_with TEXT COMMAND...: the command must fail, and say so.
fails_with() {
    local said
    if said=$("${@:2}" 2>&1); then
        echo "$said" && echo "'${*:2}' should have failed" && return 1
    fi
    echo "$said" && grep -qF -- "$1" <<<"$said"
}

# classifies DATA PROGRAM...: given a model and data, it must print the classes that convae does.
classifies() {
    convae train lenet-relu "$1" --steps 60 -o digits.safetensors
    convae predict digits.safetensors "$1" --split train >expected
    [[ $(sort -u expected | wc -l) == 10 ]]
    "${@:2}" digits.safetensors "$1" | diff expected -
    fails_with absent.safetensors "${@:2}" absent.safetensors "$1"
}

# declared_functions: prints those of the installed headers.
declared_functions() {
    cc -E -P -I "$prefix/include" "$prefix/include/convae/convae.h" |
        grep -oP '\bconvae_\w+(?=\()' | sort -u
}

# run_check [NAME ...]: runs the function check_NAME or, without a name, lists them all.
run_check() {
    if (($#)); then "check_$1"; else compgen -A function check_ | sed 's/^check_//'; fi
}
