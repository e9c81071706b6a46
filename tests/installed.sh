#!/usr/bin/env bash
# Checks an installed copy as its users meet it, from outside the checkout.
#
#     tests/installed.sh CHECK PREFIX DATA
#
# Without arguments, it lists the checks. Paths are absolute. DATA holds digits, and DATA-strings
# some strings of them.
#
# shellcheck disable=SC2046 # pkg-config's words are meant to be split.
set -euo pipefail
# shellcheck source=tests/installed/common.sh
source "$(dirname "$0")/installed/common.sh"
examples=$root/examples

# run_suite COMPILER ARGUMENT...: builds a suite for Check on the installed library, and runs it.
run_suite() {
    cc -c -D_GNU_SOURCE -I "$root/tests" -I "$root/lib" "$root/tests/support/runner.c" \
        $(pkg-config --cflags convae check)
    "$@" "${strict[@]}" runner.o $(pkg-config --libs convae check) -o suite
    ./suite
}

check_command() {
    cp -a "$prefix" moved
    env -u LD_LIBRARY_PATH ldd moved/bin/convae | grep "$(pwd -P)/moved/.*libconvae.so.1"
    env -u LD_LIBRARY_PATH moved/bin/convae info lenet5 | grep '60,000 trainable'
}

# Both libraries offer exactly the functions that the headers declare.
check_exports() {
    declared_functions | sed 's/^/T /' >declared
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
    local source strings=$data-strings
    cp "$examples"/*.c .
    for source in *.c; do
        compile "$source"
    done
    ./stack_lenet "$data" model.safetensors | has_learned
    ./own_loop "$data" | has_learned
    ./read_strings "$strings" "$strings/labels.csv" 150 "$strings" |
        awk -F '[:, ]+' 'NR == FNR { text[$1] = $2; next } { print; right += text[$1] == $2 }
            END { exit !(right >= 15) }' "$strings/labels.csv" -
    ./few_labels "$data" 100 400 | has_learned
    ./denoise "$strings" 0.01 "$strings/000000.png" cleaned.png
    grep -q PNG cleaned.png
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
    cc -static "$examples/own_loop.c" clash.c $(pkg-config --static --cflags --libs convae) \
        -o own_loop
    ./own_loop "$data" | has_learned
}

check_cpp() {
    # Every kind of handle has its place in the header.
    {
        echo '#include <convae/convae.hpp>'
        declared_functions | sed -nE 's/^convae_(\w+)_free$/\1/p' | while read -r noun; do
            echo "convae::$noun make_$noun(convae_status (*maker)(int, convae_$noun **))"
            echo '{ return convae::make(maker, 0); }'
        done
    } >handles.cpp
    grep make_network handles.cpp
    c++ -std=c++20 "${strict[@]}" -fsyntax-only handles.cpp $(pkg-config --cflags convae)
    run_suite c++ -std=c++23 "$root/tests/installed/test_cpp.cpp" $(pkg-config --cflags convae)
}

# CMake is given only a copy of the prefix, in another place.
check_cmake() {
    local cmake=(cmake -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" -DCMAKE_CXX_FLAGS="${strict[*]}")
    cp -a "$prefix" moved
    unset PKG_CONFIG_PATH LD_LIBRARY_PATH
    "${cmake[@]}" -S "$examples/cmake" -B example
    cmake --build example
    grep "$PWD/moved/include" example/build.ninja
    ldd example/train | grep "$PWD/moved/lib/libconvae.so.1"
    example/train "$data" model.safetensors | has_learned
    fails_with absent example/train absent model.safetensors

    "${cmake[@]}" -S "$root/tests/installed" -B requests
    cmake --build requests
    [[ $(ldd requests/static) != *libconvae* ]]
    requests/static "$data" | has_learned
}

check_meson() {
    cp -r "$examples/meson" host
    meson setup --werror -Dwarning_level=3 host/build host
    ninja -C host/build
    classifies "$data" host/build/classify

    sed -i 's/allow_fallback: true/static: true/' host/meson.build
    ninja -C host/build
    [[ $(ldd host/build/classify) != *libconvae* ]]
    classifies "$data" host/build/classify
}

check_rust() {
    rustc --edition 2024 -D warnings "$examples/rust/classify.rs" $(pkg-config --libs convae)
    classifies "$data" ./classify
}

check_man_page() {
    local page=$prefix/share/man/man1/convae.1 verb word
    # The page has no date, so that builds are reproducible.
    mandoc -T lint -W warning <(sed '1s/""/2000-01-01/' "$page")
    mandoc -T ascii -O width=1000 "$page" | sed 's/.\x08//g' >page.txt
    convae --help | sed '/^$/,$!d; /^NET/,$d' | awk '$1 == "convae" { print $2 }' >verbs
    grep -x train verbs
    while read -r verb; do
        grep -E "^ +convae $verb .*OPTION" page.txt
        convae "$verb" --help | grep -oP '^  (-\w, )?\K--\S+' >options
        grep -x -- --threads options
        while read -r word; do
            grep -E -A 3 -- "^ +(-\w, )?$word( |$)" page.txt |
                grep -E "For (every verb|.*\b$verb\b)"
        done <options
    done <verbs
    grep -E '^ +CONVAE_CONV=im2col' page.txt
    grep -E '^ +2 +A wrong call' page.txt
}

# Every name of the headers has one entry, and every link leads to one.
check_reference() {
    local reference=$prefix/share/doc/convae/reference.html
    grep -oP ' id="\K[^"]+(?<!\.h)(?=")' "$reference" | sort >entries
    cc -E -P "$prefix/include/convae/convae.h" -I "$prefix/include" |
        grep -oiE '\bconvae_\w+' | sort -u | diff - entries
    grep -oP ' href="#\K[^"]+(?<!\.h)(?=")' "$reference" | sort -u | comm -23 - entries |
        diff /dev/null -
    grep -F '<p>Makes a tensor of zeros that owns its memory.</p>' "$reference"
}

check_completion() {
    python3 "$root/tests/installed/press_tab.py" "$prefix"
}

check_docs() {
    "$root/tests/installed/docs.sh" "$prefix" "$data"
}

check_abi() {
    "$root/tests/abi/abi.py" check "$prefix"
    run_suite cc "$root/tests/abi/client.c"
}

check_abi_verdicts() {
    "$root/tests/abi/verdicts.sh" "$prefix"
}

use_prefix "${2-}"
data=${3-}
run_check "$@"
