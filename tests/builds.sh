#!/usr/bin/env bash
# Checks other ways to build the library. Each compiles all of it again, so they are slow.
#
#     tests/builds.sh CHECK PREFIX DATA FOLDER [SUITE...]
#
# Without arguments, it lists the checks. PREFIX and DATA are as for installed.sh, and builds are
# kept in FOLDER. The checks that run suites take all of them, unless some are named.
set -euo pipefail
# shellcheck source=tests/installed/common.sh
source "$(dirname "$0")/installed/common.sh"

PATH=${2-}/bin:$PATH
data=${3-}
build=${4-}/${1-}
suites=("${@:5}")

# needed_by FILE: prints the libraries that it asks for itself, other than the C library's.
needed_by() {
    readelf -d "$1" | grep -oP 'NEEDED.*\[\K[^.]+' | grep -vxE 'libc|libm|ld-.*' | sort | xargs
}

# pkg-config knows nothing but what the core needs, as on a machine that has no more.
check_core() {
    local module
    mkdir -p "$build-modules"
    for module in jansson openblas zlib; do
        cp "$(pkg-config --path "$module")" "$build-modules"
    done
    export PKG_CONFIG_LIBDIR=$build-modules PKG_CONFIG_PATH=
    configure "$build" --werror -Dauto_features=disabled --prefix /usr/local --libdir lib
    meson install -C "$build" --destdir "$PWD/stage"
    use_prefix "$PWD/stage/usr/local"
    [[ $(needed_by "$prefix/lib/libconvae.so") == "libjansson libopenblas libz" ]]

    # shellcheck disable=SC2046 # pkg-config's words are meant to be split.
    cc -static "$root/examples/stack_lenet.c" -I "$prefix/include" -L "$prefix/lib" \
        $(pkg-config --static --libs convae) -o stack_lenet
    ./stack_lenet "$data" model.safetensors | has_learned
    convae eval model.safetensors "$data" | awk '$1 == "error" { print "test", $0 }' | has_learned
    fails_with -Dimages=enabled convae draw model.safetensors -o filters.png
    fails_with -Dimages=enabled convae predict model.safetensors "$data-strings"
    fails_with -Donnx=enabled convae export model.safetensors -o model.onnx
}

# The host keeps meson's default build type, and takes the library shared and then static.
check_subproject() {
    local host=$build-host
    mkdir -p "$host/subprojects"
    cp "$root"/examples/meson/* "$host"
    ln -sfn "$root" "$host/subprojects/convae"
    [[ -e $build/build.ninja ]] ||
        meson setup --wrap-mode=nodownload --force-fallback-for=convae -Dconvae:werror=true \
            --fatal-meson-warnings --prefix /usr/local --libdir lib "$build" "$host"

    meson configure "$build" -Dconvae:default_library=shared
    meson install -C "$build" --destdir "$PWD/shared"
    [[ $(needed_by "$build/classify") == libconvae ]]
    [[ $(find shared -type f) == shared/usr/local/lib/libconvae.so.1.*.* ]]
    grep -E -- '-O0 .* --optimize=3 .*kernels/direct\.c' "$build/compile_commands.json"
    classifies "$data" "$build/classify"

    meson configure "$build" -Dconvae:default_library=static
    meson install -C "$build" --destdir "$PWD/static"
    [[ $(needed_by "$build/classify") != *libconvae* && ! -e static ]]
    classifies "$data" "$build/classify"
}

# A later release, as it may be: every struct that begins with its size has grown.
check_future() {
    local source=$build-source
    mkdir -p "$source"
    cp -a "$root"/{meson.build,meson_options.txt,docs,include,lib,tools} "$source"
    sed -i '/^    uint32_t size;/,/^}/ s/^}/    uint64_t later[4];\n}/' "$source"/include/convae/*.h
    grep -c later "$source/include/convae/trainer.h"
    root=$source configure "$build" -Dtests=disabled -Doptimization=0 \
        --prefix /usr/local --libdir lib
    meson install -C "$build" --destdir "$PWD/stage"
    sed -i "s|^prefix=|&$PWD/stage|" stage/usr/local/lib/pkgconfig/*.pc
    "$root/tests/installed.sh" abi "$PWD/stage/usr/local"
}

check_clang() {
    CC=clang-22 configure "$build" --werror -Dauto_features=enabled
    ninja -C "$build"
    clang++-22 -std=c++23 "${strict[@]}" -fsyntax-only -I "$root/include" \
        "$root/tests/installed/test_cpp.cpp"
    meson test -C "$build" --print-errorlogs "${suites[@]}"
}

# unpack FOLDER ARCHITECTURE ARGUMENT...: unpacks the packages that apt would install on an empty
# system, from Debian 12 and its backports. The system's own records stay as they are.
unpack() {
    local records=$1/apt package link
    local apt=(apt-get -q -o "APT::Architecture=$2" -o "APT::Architectures=$2"
        -o "Dir::State=$records" -o "Dir::State::status=$records/status" -o "Dir::Cache=$records"
        -o "Dir::Etc::sourcelist=$records/sources.list" -o Dir::Etc::sourceparts=-
        -o Debug::NoLocking=true)
    [[ $(cat "$1/request" 2>/dev/null) != "$*" ]] || return 0
    rm -rf "$1"
    mkdir -p "$records"/{lists,archives}/partial
    touch "$records/status"
    # shellcheck disable=SC2016 # apt fills these in.
    apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Release: bookworm' | sort -u |
        awk '{ print "deb", $1, $2, "main"; print "deb", $1, $2 "-backports main" }' \
            >"$records/sources.list"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"
    for package in "$records"/archives/*.deb; do
        dpkg-deb -x "$package" "$1"
    done
    rm -rf "$records"
    find "$1" -lname '/*' | while read -r link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done
    echo "$*" >"$1/request"
}

check_aarch64() {
    local sysroot=$build-sysroot libraries
    [[ $(uname -m) == aarch64 ]] || need_packages binutils-aarch64-linux-gnu
    mapfile -t libraries < <(printf '%s\n' "${build_packages[@]}" | grep -- '-dev$')
    unpack "$sysroot" arm64 "${libraries[@]}" check libgcc-12-dev
    # What Debian's alternatives would do.
    ln -sfr "$sysroot"/usr/lib/aarch64-linux-gnu/{openblas-pthread/libopenblas.so.0,}
    ln -sfr "$sysroot"/usr/lib/aarch64-linux-gnu/{openblas-pthread/pkgconfig/openblas.pc,pkgconfig}
    # Debian 12's own qemu aborts when the child of a process with threads starts one.
    unpack "$build-qemu" "$(dpkg --print-architecture)" qemu-user/bookworm-backports
    PATH=$build-qemu/usr/bin:$PATH

    printf "[constants]\nroot = '%s'\nsysroot = '%s'\n" "$root" "$sysroot" >"$sysroot.ini"
    configure "$build" --werror -Dauto_features=enabled --cross-file "$root/tests/aarch64.ini" \
        --cross-file "$sysroot.ini" --cross-file "$root/tests/aarch64-whole.ini"
    # qemu ignores a limit on address space, which two suites are about.
    ((${#suites[@]})) || mapfile -t suites < <(meson test -C "$build" --list --no-rebuild |
        awk '/ \/ / && $NF !~ /^guest-(address_space|command_ends)$/ { print $NF }')
    # OpenBLAS ends its threads just before a fork, after which qemu can hang in the child.
    OPENBLAS_NUM_THREADS=1 CK_TIMEOUT_MULTIPLIER=10 \
        meson test -C "$build" --print-errorlogs --timeout-multiplier 10 "${suites[@]}"
}

run_check "$@"
