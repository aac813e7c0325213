#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily --retry 5 --retry-delay 10ms -- \
  sh -c 'echo >>starts; until test -e end; do sleep 0.05; done; false'
systemctl --user start proviso-task-a
wait_for_line_count 1 starts
proviso task disable a
touch end
wait_for_task_service_exit a
test "$(wc -l <starts)" = 1
