#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily --retry 1 --retry-delay 1h -- \
  sh -c 'echo >>starts; until test -e end; do sleep 0.05; done'
systemctl --user start proviso-task-a
wait_for_line_count 1 starts
systemctl --user kill --signal=KILL proviso-task-a
wait_for_line_count 2 starts
touch end
wait_for_task_state succeeded a
