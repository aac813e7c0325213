#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

schedule=$1
read -r -a schedule_options <<<"$schedule"

proviso task add a "${schedule_options[@]}" -- test -e repaired
expect-status 1 proviso start a
touch repaired
invoke-notification-action Retry
wait_for_task_state succeeded a
wait-until check-notification-count -eq 0
