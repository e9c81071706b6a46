
# The verbs above and their arguments below are written from convae's --help.
if ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then
    _describe verb verbs || compadd -- --help --version
    return
fi
shift words
((CURRENT--))
