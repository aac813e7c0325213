#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --whenever path:go --settle 0 -- sh -c 'echo >>starts; until test -e end; do sleep 0.05; done'
touch end go
wait_for_task_state succeeded a
wait_for_task_service_exit a
rm end
proviso start a &
wait_for_line_count 2 starts
rm go
wait_for_armed_trigger a
touch go
wait-until systemctl --user is-active proviso-task-a
touch end
wait $!
wait_for_line_count 3 starts
