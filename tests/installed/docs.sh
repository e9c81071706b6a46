#!/usr/bin/env bash
# Runs the code in the README and the docs, as it stands there, with the copy under PREFIX.
#
#     tests/installed/docs.sh PREFIX DATA
set -euo pipefail
# shellcheck source=tests/installed/common.sh
source "$(dirname "$0")/common.sh"

use_prefix "$1"
ln -s "$2" mnist

# Wherever a page trains, a few steps must do.
convae() {
    local words=()
    while (($#)); do
        if [[ $1 == --minutes ]]; then shift; else words+=("$1"); fi
        shift
    done
    case ${words[*]} in
    train\ classifier\ *) words+=(--steps 40 --maps 8) ;;
    train\ fruit*) words+=(--steps 40) ;;
    train\ * | pretrain\ *) words+=(--steps 200) ;;
    esac
    command convae "${words[@]}"
}

# Runs the commands on its input in a shell that is as strict as this one, and keeps their output.
run_commands() {
    (
        # shellcheck disable=SC1091
        source /dev/stdin
    ) | tee said
}

# blocks LANGUAGE PAGE: prints the page's fenced code of that language, a block to each NUL.
blocks() {
    awk -v opening="\`\`\`$1" '/^```$/ && inside { printf "%c", inside = 0 } inside
        $0 == opening { inside = 1 }' "$root/$2"
}

# write_picture SIDE RED GREEN BLUE: prints a PPM file of about that colour.
write_picture() {
    LC_ALL=C awk -v side="$1" -v colour="${*:2}" 'BEGIN {
        srand(side); split(colour, rgb); print "P6", side, side, 255
        for (i = 0; i < 3 * side * side; i++) printf "%c", rgb[i % 3 + 1] + int(50 * rand())
    }'
}

write_fruit() {
    local fruit colour stem
    while read -r fruit colour; do
        mkdir -p fruit/{train,test}/"$fruit"
        for stem in train/"$fruit"/{16..27} test/"$fruit"/{28..31}; do
            write_picture "${stem##*/}" "$colour" >"fruit/$stem.ppm"
        done
    done <<<$'lemon 200 200 20\nlime 40 180 20\norange 200 90 10'
    cp -r fruit/train/lime fruit/train/unlabelled
}

run_tutorial() {
    write_fruit
    blocks c docs/tutorial.md | tr -d '\0' >program.c
    blocks sh docs/tutorial.md | tr -d '\0' | run_commands
    [[ $(grep -cP '^fruit/test/(\w+)/\d+\.ppm: \1, \d+% sure$' said) == 12 ]]
    [[ $(grep -cP '^\d+\.ppm\tlime$' said) == 4 ]]
    grep -q orange report.html
    compile program.c
}

# program_around FRAGMENT: gives it the variables that pages take for granted, checks the statuses
# that they leave out, and shortens its training.
program_around() {
    cat <<'END'
#include <convae/convae.h>
#include <err.h>

static void must(convae_status status)
{
    if (status != CONVAE_OK)
        errx(1, "%s", convae_last_error());
}

const convae_train_options *brief(const convae_train_options *options)
{
    static const convae_train_options few_steps = {.size = sizeof few_steps, .steps = 20};
    return options ? options : &few_steps;
}
END
    sed -nE 's/^CONVAE_API convae_status (\w+)\(.*/#define \1(...) must(\1(__VA_ARGS__))/p' \
        "$prefix"/include/convae/*.h
    cat <<END
#undef convae_stack_fit
#undef convae_trainer_new
#define convae_stack_fit(stack, data, how) must(convae_stack_fit(stack, data, brief(how)))
#define convae_trainer_new(network, how, made) must(convae_trainer_new(network, brief(how), made))

convae_context *context;
convae_network *network, *lenet;
convae_dataset *images, *labelled;
convae_stack *stack;
convae_trainer *trainer;
convae_tensor *inputs, *outputs;
enum { seed = 1, samples = 2 };
float pixels[samples * 32 * 32], scores[samples * 10];

int main(void)
{
    convae_context_new(NULL, &context);
    convae_network_open(context, "lenet5", seed, &network);
    $1
}
END
}

# run_fragments PAGE: each block of C must compile without warnings, and its calls succeed.
run_fragments() {
    local fragment fragments
    mapfile -d '' fragments < <(blocks c "$1")
    ((${#fragments[@]})) || die "$1 has no C"
    for fragment in "${fragments[@]}"; do
        program_around "$fragment" >program.c
        compile program.c -Wno-unused-variable
        ./program
    done
}

run_readme() {
    run_fragments README.md
    ln -s fruit photos
    sed -nE 's/^    ((convae|cc) )/\1/p' "$root/README.md" | run_commands
    awk '$1 == "error" { print "test", $0; exit }' said | has_learned
}

run_cpp_fragment() {
    printf '#include <convae/convae.hpp>\nint main() { %s return result.error_percent > 5; }' \
        "$(blocks cpp docs/linking.md | tr -d '\0')" >program.cpp
    # shellcheck disable=SC2046 # pkg-config's words are meant to be split.
    c++ program.cpp $(pkg-config --cflags --libs convae) -o program
    ./program
}

# Most calls in the docs stand for long runs on other data. Their verbs must take their options.
compare_options() {
    local verb words option
    grep -ohP '(^ {4}|^|\x60)convae \K[a-z]+ [^\x60#]*' "$root"/{README.md,docs/*.md} >calls
    grep -q '^train .*--minutes' calls
    while read -r verb words; do
        command convae "$verb" --help >page
        while read -r option; do
            grep -qE -- "^  (-\w, )?$option( |$)" page || die "convae $verb has no $option"
        done < <(grep -oP '(?<=[ [])--[a-z-]+' <<<" $words")
    done <calls
}

run_tutorial
run_readme
run_fragments docs/api.md
run_fragments docs/descriptions.md
run_cpp_fragment
compare_options
