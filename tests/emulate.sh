#!/usr/bin/env bash
# Runs a program for AArch64 under qemu-user, and also those that its environment names, as the
# suites' CONVAE does. So the kernel need not know of qemu.
#
#     tests/emulate.sh SYSROOT PROGRAM [ARGUMENT...]
set -euo pipefail

emulator=(qemu-aarch64 -L "$1")
shift

for variable in $(compgen -e); do
    program=${!variable}
    if [[ $program == /* && -x $program && $(readelf -l "$program" 2>&1) == *ld-linux-aarch64* ]]; then
        # Other suites may be running the script, so a whole one takes its place.
        printf '#!/bin/sh\nexec %s "$@"\n' "${emulator[*]@Q} ${program@Q}" >"$program.$$"
        chmod +x "$program.$$"
        mv "$program.$$" "$program.sh"
        export "$variable=$program.sh"
    fi
done
exec "${emulator[@]}" "$@"
