#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch flag
proviso run --name a --whenever path:flag --settle 10ms -- sh -c 'echo >>runs; false' 2>stderr.log &
wait_for_match failed proviso log
rm flag
wait-until grep waiting stderr.log
touch flag
wait_for_match_count 2 failed proviso log
wait_for_line_count 2 runs
kill $!
wait $! || exit
