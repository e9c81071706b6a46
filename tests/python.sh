#!/usr/bin/env bash
# Tests the Python package. The last line counts the cases.
#
#     tests/python.sh quick BUILD [PYTEST_ARGUMENT...]   on that build's library
#     tests/python.sh slow BUILD                         the last commit as pip installs it; PyTorch
#     tests/python.sh bench BUILD [OPTION...]            runs tests/bench/binding.py
#     tests/python.sh stage BUILD                        only prints a folder for PYTHONPATH
#
# BUILD is a meson build that has the shared library and the command.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../tools/setup.sh"

# Without the second, scikit-learn skips one of its checks.
export PYTHONDONTWRITEBYTECODE=1 SCIPY_ARRAY_API=1 ORT_DISABLE_TELEMETRY=1

tools_python() {
    python_with "$root/build-test/venv" "$root/tools/requirements.txt"
}

# Lays the package out around the build's library, and prints its folder.
stage() {
    local package=$build/python-stage/convae python
    python=$(tools_python)
    rm -rf "$package" && mkdir -p "$package"
    ln -s "$root"/bindings/python/convae/*.py "$package"
    "$python" "$root/bindings/python/declare.py" "$package/_declarations.py" >/dev/null
    cc -std=c23 -O2 -Wall -Wextra -Werror -shared -fPIC -I"$root/include" \
        "$root/bindings/python/one_call.c" -o "$package/libconvae.so" \
        -L"$build" -lconvae -Wl,-rpath,"$build"
    dirname "$package"
}

# count NAME COMMAND...: counts a command as one case.
count() {
    if "${@:2}"; then
        passed=$((passed + 1))
    else
        echo "FAILED $1"
        failed=$((failed + 1))
    fi
}

# run_pytest PYTHON ARGUMENT...: runs tests, and counts them. A crash counts as one failure.
run_pytest() {
    local log=$work/pytest.log status=0 bad
    "$1" -m pytest -q -rpfEs -p no:cacheprovider --basetemp "$work/pytest" "${@:2}" >"$log" ||
        status=$?
    grep -v '^PASSED ' "$log"
    bad=$(grep -cE '^(FAILED|ERROR) ' "$log") || bad=$((status != 0))
    passed=$((passed + $(grep -c '^PASSED ' "$log" || true)))
    failed=$((failed + bad))
}

quick() {
    PYTHONPATH=$(stage)
    run_pytest "$(tools_python)" "$root/tests/python" "$@"
}

# install_and_run NAME SOURCE: in a new environment, which gets only what the package asks for.
install_and_run() {
    python3 -m venv "$1" && "$1/bin/python" -m pip install -q --no-cache-dir "$2" &&
        "$1/bin/python" -I "$root/tests/python/main_job.py"
}

slow() {
    local peers
    peers=$(peer_python)
    cd "$work"
    python3 -m venv builder && builder/bin/python -m pip install -q build
    builder/bin/python -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log && exit 1; }
    count "a wheel" install_and_run wheel dist/convae-*.whl
    count "the source archive" install_and_run archive dist/convae-*.tar.gz
    count "a git URL" install_and_run clone "git+file://$root"

    # With pandas, scikit-learn has more checks.
    wheel/bin/python -m pip install -q -r "$root/tools/requirements.txt" pandas
    run_pytest wheel/bin/python "$root/tests/python"

    count "the PyTorch example" "$peers" "$root/examples/pytorch/weights.py" "$CONVAE"
    "$peers" -m pip install -q --no-deps --target extras dist/convae-*.whl cffi
    count "PyTorch in one process" env PYTHONPATH=extras "$peers" "$root/tests/python/with_torch.py"
}

bench() {
    local peers
    peers=$(peer_python)
    "$peers" -m pip install -q --target "$work/extras" cffi
    PYTHONPATH=$(stage):$work/extras:$root/tests/reference
    unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
    "$peers" -W ignore "$root/tests/bench/binding.py" "$@"
}

if [[ $# -lt 2 || ! $1 =~ ^(quick|slow|bench|stage)$ ]]; then
    say "Usage: tests/python.sh quick|slow|bench|stage BUILD [ARGUMENT...]"
    exit 2
fi
build=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CONVAE=$build/tools/convae/convae PYTHONPATH=
passed=0
failed=0

"$1" "${@:3}"
[[ $1 == bench || $1 == stage ]] || echo "$passed passed, $failed failed"
((failed == 0))
