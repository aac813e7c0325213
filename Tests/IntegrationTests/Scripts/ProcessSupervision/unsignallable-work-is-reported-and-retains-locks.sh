#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

wait_for_sleep_count 1
rm ok
wait_for_match 'running.*cannot' proviso status
sleep 0.5
cat out
proviso check --lock k || exit
