#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

workload=$1
termination_command=$2

proviso run --name a --retry 1 --retry-delay 1h --grace 1s -- sh -c "$workload" &
wait-until test -e started
eval "$termination_command"
status=0
wait $! || status=$?
test $status != 0
