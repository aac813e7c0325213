function __proviso_complete
    set -l tokens (commandline -opc)
    set -l current (commandline -ct)
    # What follows -- is another command.
    if set -l dashes (contains -i -- -- $tokens)
        complete -C (string join ' ' -- (string escape -- $tokens[(math $dashes + 1)..]) "$current")
    else
        proviso complete -- $tokens[2..] "$current"
    end
end
complete -c proviso -f -a '(__proviso_complete)'
