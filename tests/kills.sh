#!/usr/bin/env bash
# Kills training of every kind at random moments, and resumes it. It takes a few minutes.
#
#     tests/kills.sh PREFIX DATA [KILLS]
#
# DATA holds digits, and DATA-strings some strings of them. There are 200 kills by default.
set -euo pipefail

convae=$(realpath "$1")/bin/convae
data=$(realpath "$2")
wanted_kills=${3:-200}
RANDOM=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$data" digits
ln -s "$data-strings" strings

runs=(
    'train lenet-relu digits --epochs 4 --validation 0.1'
    'train lenet5 digits --optimizer sdlm --steps 2500'
    'train old digits --optimizer muon --epochs 2'
    'pretrain lenet5 digits --epochs 2 --stages all'
    'train classifier digits --labelled 200 --maps 4 --batch 8 --steps 320 --stack no'
    'train denoiser strings --noise 20 --maps 8 --steps 100'
    'train inspector strings --maps 8 --steps 100'
    'train reader strings --labels strings/labels.csv --maps 8 --steps 80'
    'train lenet5 digits --minutes 0.008'
    'train denoiser strings --noise 20 --minutes 0.012'
)

fail() {
    echo "convae $run: $1" >&2
    cat log >&2
    exit 1
}

# shellcheck disable=SC2086 # A run's words are meant to be split.
train() {
    "$convae" $1 -o "$2" >log 2>&1 || fail 'it failed'
}

# Minutes give other steps each time, so the run is held to those that it has printed.
train_repetition() {
    train "${run% --minutes*} $(grep -o -- '--steps .* in place' log | sed 's/ in place//')" "$1"
}

# Fails unless the kill came before the run's end. Checkpoints are so dense that many kills hit one.
# shellcheck disable=SC2086
kill_within() {
    "$convae" $run --checkpoint-seconds 0.002 -o model >log 2>&1 &
    sleep "$((RANDOM * $1 / 32768 + 1))e-3"
    kill -KILL $! 2>/dev/null || true
    local status=0
    wait $! 2>/dev/null || status=$?
    [[ $status == 0 || $status == 137 ]] || fail "it ended with status $status"
    [[ $status == 137 ]]
}

# Kills a run up to four times, and then lets it end.
try_run() {
    local had_checkpoint=false is_over=false
    cp old model
    for _ in 1 2 3 4; do
        if kill_within "$1"; then kills=$((kills + 1)); else is_over=true; fi
        cmp -s model old || is_over=true
        if $is_over; then break; fi
        if [[ -e model.checkpoint ]]; then
            had_checkpoint=true
            resumed=$((resumed + 1))
        elif $had_checkpoint; then
            fail 'the checkpoint was lost'
        fi
    done
    if ! $is_over || [[ -e model.checkpoint ]]; then
        train "$run" model
        ! $had_checkpoint || grep -q '^resuming' log || fail 'it did not resume'
    fi
    [[ ! -e model.checkpoint ]] || fail 'the checkpoint outlived the run'
}

run='train lenet-relu digits --steps 1'
train "$run" old
milliseconds=()
for index in "${!runs[@]}"; do
    run=${runs[index]}
    start=$(date +%s%3N)
    train "$run --no-checkpoint" "wanted-$index"
    milliseconds+=($(($(date +%s%3N) - start)))
done

kills=0 resumed=0
for ((trial = 0; kills < wanted_kills; trial++)); do
    index=$((trial % ${#runs[@]}))
    run=${runs[index]}
    try_run "${milliseconds[index]}"
    [[ $run != *--minutes* ]] || train_repetition "wanted-$index"
    cmp model "wanted-$index" || fail 'it ended on other bits'
done
echo "$kills kills in $trial runs, $resumed with a checkpoint to resume from: all ended on the same bits"
((2 * resumed > kills))
