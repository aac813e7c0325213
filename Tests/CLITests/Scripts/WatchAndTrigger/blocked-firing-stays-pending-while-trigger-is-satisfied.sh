#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch flag
proviso run --name a --whenever path:flag --settle 0 --if path:ok -- touch ran &
wait_for_match path:ok proviso status
rm flag
wait_for_match 'blocked.*flag' proviso log
touch flag
wait_for_match path:ok proviso status
touch ok
wait-until test -e ran
kill $!
