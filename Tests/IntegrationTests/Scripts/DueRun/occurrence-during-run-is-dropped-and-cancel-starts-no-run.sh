#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- sh -c 'echo >>starts; until test -e end; do sleep 0.05; done'
elapse_timer a
wait_for_line_count 1 starts
elapse_timer a
proviso cancel a
wait_for_task_service_exit a
wait_for_task_state scheduled a
test "$(wc -l <starts)" = 1
