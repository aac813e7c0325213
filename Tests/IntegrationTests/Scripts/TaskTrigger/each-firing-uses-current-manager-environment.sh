#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

# shellcheck disable=SC2016 # The inner shell expands it.
proviso task add a --whenever path:go --settle 0 -- sh -c 'echo "$AGENT" >got'
wait_for_armed_trigger a
systemctl --user set-environment AGENT=late
touch go
wait-until grep -x late got
