#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
proviso task add a --every daily --if 'command:test -e ok' -- false
expect-status 1 proviso start a
rm ok
invoke-notification-action Retry
wait_for_match blocked proviso log a
wait_for_task_service_exit a
wait_for_notification 'could not be attempted again'
dunstctl history
