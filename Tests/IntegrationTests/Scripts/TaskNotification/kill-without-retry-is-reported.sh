#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- sleep 1000
systemctl --user start proviso-task-a
wait_for_task_state running a
systemctl --user kill --signal=KILL proviso-task-a
wait-until check-notification-count -eq 1
read_notifications
