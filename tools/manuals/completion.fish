# Completion of convae. All that follows these functions is written from its --help.

function __convae_wants_verb
    set -l words (commandline -opc)
    test (count $words) = 1; or test "$words[2..]" = help
end

# Whether the call has this verb and, if a number is given, the cursor is at that operand.
function __convae_in -a verb number
    set -l words (commandline -opc)
    test "$words[2]" = $verb; or return
    test -n "$number"; or return 0
    set -l operand 1
    set -l is_value false
    for word in $words[3..]
        if $is_value
            set is_value false
        else if contains -- "$verb $word" $__convae_valued
            set is_value true
        else if not string match -q -- '-*' $word
            set operand (math $operand + 1)
        end
    end
    not $is_value; and test $operand = $number
end

complete -c convae -f
complete -c convae -n __convae_wants_verb -l help -l version
