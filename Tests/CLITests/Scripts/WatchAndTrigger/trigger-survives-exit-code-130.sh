#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch flag
proviso run --whenever path:flag --settle 0 --retry 1 --retry-delay 0 -- sh -c 'echo >>runs; exit 130' &
wait_for_line_count 2 runs
kill $!
wait $! || exit
