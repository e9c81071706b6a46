# Completion of convae. The table that follows is written from its --help. A place in it is a verb
# with an operand's number, an option, or a dash for the options' names. A slash offers files.

# Sets `place` and `word` to the cursor's.
_convae_find_place() {
    local verb='' option='' operands=0 i
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            continue
        elif [[ $option ]]; then
            option=
        elif [[ $word == -* ]]; then
            [[ ! ${_convae_offers["$verb $word"]+listed} ]] || option=$word
        elif [[ $verb ]]; then
            ((++operands))
        else
            verb=$word
        fi
    done
    word=$1
    if [[ $option ]]; then
        place="$verb $option"
    elif [[ $word == -* ]]; then
        place="$verb -"
    else
        place="$verb $((${#verb} ? operands + 1 : 0))"
    fi
}

_convae() {
    local place word offer files=()
    _convae_find_place "$2"
    offer=${_convae_offers["$place"]-}
    mapfile -t COMPREPLY < <(compgen -W "${offer%/}" -- "$word")
    [[ $offer == */ ]] || return 0
    if ((${#COMPREPLY[@]} == 0)); then
        compopt -o default
    else
        mapfile -t files < <(compgen -f -- "$word")
        COMPREPLY+=("${files[@]}")
        compopt -o filenames
    fi
}

complete -F _convae convae
