# shellcheck shell=bash
# What the project's scripts share: installing packages, building, and Python environments.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What building the library and the command takes, besides GCC 16 or Clang 22.
build_packages=(binutils libc6-dev meson ninja-build pkg-config
    libopenblas-dev libjansson-dev libcsv-dev zlib1g-dev
    libpng-dev libjpeg-dev libtiff-dev libstb-dev libexif-dev libprotobuf-c-dev protobuf-c-compiler)

# Messages reach the user even from a step whose output goes to a log.
exec {messages}>&2

say() {
    printf '%s\n' "$*" >&"$messages"
}

die() {
    say "$(basename "$0"): $*"
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

has_apt() {
    has apt-get && has dpkg-query
}

# apt_get ARGUMENT...: runs apt-get as root.
apt_get() {
    local as_root=()
    [[ $(id -u) == 0 ]] || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q "$@" >&2
}

# install_packages PACKAGE...: installs those that are missing. Without apt, only names them.
install_packages() {
    if ! has_apt; then
        say "This is not Debian or Ubuntu. Install your system's equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed \
            >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing with apt-get: ${missing[*]}"
    if [[ $(id -u) != 0 ]] && ! has sudo; then
        say "That needs root, and there is no sudo here."
        return 1
    fi
    # The package lists of a fresh machine are absent or stale.
    local install=(install -y --no-install-recommends "${missing[@]}")
    apt_get "${install[@]}" 2>/dev/null || { apt_get update || true; apt_get "${install[@]}"; }
}

# need_packages PACKAGE...: the same, with what a build takes, and stops if they cannot be had.
need_packages() {
    install_packages "${build_packages[@]}" "$@" || die "could not install those packages"
}

# configure FOLDER [OPTION...]: sets up a build, unless it is set up with those options already.
configure() {
    local folder=$1 wipe=()
    shift
    if [[ -e $folder/build.ninja ]]; then
        [[ $(cat "$folder.options" 2>/dev/null) != "$root $*" ]] || return 0
        wipe=(--wipe)
    fi
    meson setup "${wipe[@]}" --wrap-mode=nodownload "$@" "$folder" "$root" &&
        echo "$root $*" >"$folder.options"
}

# build_command FOLDER: builds only the command, quietly unless that fails, and prints its path.
build_command() {
    mkdir -p "$1"
    say "Building in $1"
    if ! { configure "$1/release" -Dtests=disabled && ninja -C "$1/release" tools/convae/convae; } \
        >"$1/build.log" 2>&1; then
        tail -n 40 "$1/build.log" >&2
        die "the build failed; $1/build.log has all of its output"
    fi
    echo "$1/release/tools/convae/convae"
}

# python_with FOLDER REQUIREMENTS: prints the Python of a virtual environment that has them.
python_with() {
    if ! cmp -s "$2" "$1/requirements.txt"; then
        say "Installing with pip, into $1: $(grep -v '^#' "$2" | xargs)"
        python3 -m venv "$1" >&2 && "$1/bin/python" -m pip install -q -r "$2" >&2 &&
            cp "$2" "$1/requirements.txt" || return
    fi
    echo "$1/bin/python"
}

# Prints a Python that has PyTorch and the other peers: $CONVAE_PYTHON, or one set up for it.
peer_python() {
    if [[ -n ${CONVAE_PYTHON:-} ]]; then
        echo "$CONVAE_PYTHON"
    else
        python_with "$root/build-bench/venv" "$root/tests/reference/requirements.txt"
    fi
}

# fashion_mnist: prints the folder that holds Fashion-MNIST, after installing or fetching it.
fashion_mnist() {
    local packaged=/usr/share/datasets/fashion-mnist fetched=$root/build-data/fashion-mnist
    if [[ -d $packaged ]] || { has_apt && install_packages dataset-fashion-mnist; }; then
        echo "$packaged"
    else
        fetch_fashion_mnist "$fetched" && echo "$fetched"
    fi
}

has_md5() {
    [[ -f $1 && $(md5sum <"$1") == "$2 "* ]]
}

# fetch_fashion_mnist FOLDER: downloads the files, and holds them to their publisher's checksums.
fetch_fashion_mnist() {
    local site=${FASHION_MNIST_URL:-http://fashion-mnist.s3-website.eu-central-1.amazonaws.com}
    local sum name
    has curl || install_packages curl ca-certificates || return
    mkdir -p "$1"
    while read -r sum name; do
        has_md5 "$1/$name" "$sum" && continue
        say "Downloading $site/$name"
        curl -fsSL --retry 2 -o "$1.part" "$site/$name" || return
        if ! has_md5 "$1.part" "$sum"; then
            rm -f "$1.part"
            say "$name does not have its published checksum"
            return 1
        fi
        mv "$1.part" "$1/$name"
    done <<'END'
8d4fb7e6c68d591d4c3dfef9ec88bf0d train-images-idx3-ubyte.gz
25c81989df183df01b3e8a0aad5dffbe train-labels-idx1-ubyte.gz
bef4ecab320f06d8554ea6380940ec79 t10k-images-idx3-ubyte.gz
bb300cfdad3c16e7a12a480ee83cd310 t10k-labels-idx1-ubyte.gz
END
}
