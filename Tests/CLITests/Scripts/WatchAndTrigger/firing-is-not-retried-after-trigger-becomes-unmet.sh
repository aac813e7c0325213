#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch flag
proviso run --name a --whenever path:flag --settle 0 --retry 3 --retry-delay 1h -- false 2>stderr.log &
wait-until grep 'trying again' stderr.log
rm flag
wait_for_match failed proviso log
kill $!
