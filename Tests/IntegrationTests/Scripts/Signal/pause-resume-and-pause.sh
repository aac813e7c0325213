#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

sleep 0.2
rm ok
wait_for_match paused proviso status
touch ok
wait_for_match running proviso status
rm ok
wait_for_match paused proviso status
