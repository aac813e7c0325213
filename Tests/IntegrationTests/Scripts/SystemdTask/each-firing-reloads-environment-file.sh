#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

echo A=old >vars
# shellcheck disable=SC2016 # The inner shell expands it.
proviso task add a --env-file vars --whenever path:go -- sh -c 'echo $A >got'
wait_for_match waiting systemctl --user status proviso-trigger-a
echo A=new >vars
touch go
wait-until grep -x new got
