#!/usr/bin/env bash
# command_ends.sh CONVAE: with too little address space the command says so, and then ends.
said=$(ulimit -v 150000 && env -u OPENBLAS_NUM_THREADS timeout 60 "$1" info 2>&1)
status=$?
echo "status $status: $said"
[[ $status == 1 && $said == *"address space"* ]]
