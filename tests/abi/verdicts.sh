#!/usr/bin/env bash
# abi.py must pass what only adds to the ABI of the copy under PREFIX, and refuse all else.
#
#     tests/abi/verdicts.sh PREFIX
set -euo pipefail
# shellcheck source=tests/installed/common.sh
source "$(dirname "$0")/../installed/common.sh"

use_prefix "$1"
abi=$root/tests/abi/abi.py
"$abi" renew "$prefix" .

# with_headers SED_SCRIPT: checks a copy whose headers the script has changed.
with_headers() {
    rm -rf changed && mkdir changed && cp -a "$prefix/include" changed
    ln -s "$prefix/lib" changed
    sed -i -E "$1" changed/include/convae/*.h
    ! diff -rq "$prefix/include" changed/include >/dev/null || die "$1 changes nothing"
    "$abi" check changed .
}

# with_exports SONAME NODE FUNCTION...: checks a copy whose library exports those.
with_exports() {
    rm -rf changed && mkdir -p changed/lib && cp -a "$prefix/include" changed
    printf 'void %s(void) {}\n' "${@:3}" >exports.c
    echo "$2 { global: *; };" >exports.map
    cc -shared exports.c -Wl,-soname="$1",--version-script=exports.map -o changed/lib/libconvae.so
    "$abi" check changed .
}

grow='s/^\} convae_train_options;/uint64_t later; &/'
with_headers "$grow"
with_headers 's/^\} convae_status;/CONVAE_ERROR_LATER = 99, &/'

fails_with epochs with_headers "$grow; s/uint64_t epochs;/uint32_t epochs;/"
fails_with epochs with_headers 's/uint64_t epochs;/uint64_t later, epochs;/'
fails_with pad with_headers 's/stride\[2\]/@/; s/pad\[2\]/stride[2]/; s/@/pad[2]/'
fails_with minutes with_headers 's/double minutes;/uint64_t minutes;/'
fails_with convae_shape with_headers 's/^\} convae_shape;/uint32_t later; &/'
fails_with convae_tensor_samples with_headers 's/size_t (convae_tensor_samples)/int \1/'
fails_with convae_version with_headers 's/convae_version\(void\)/convae_version(int)/'
fails_with CONVAE_LOSS_L1 with_headers 's/CONVAE_LOSS_L1 = 5/CONVAE_LOSS_L1 = 50/'

mapfile -t functions < <(declared_functions)
fails_with "${functions[0]}" with_exports libconvae.so.1 CONVAE_1.0 "${functions[@]:1}"
fails_with SONAME with_exports libconvae.so.2 CONVAE_1.0 "${functions[@]}"
fails_with 'Removed function' with_exports libconvae.so.1 CONVAE_0.9 "${functions[@]}"
