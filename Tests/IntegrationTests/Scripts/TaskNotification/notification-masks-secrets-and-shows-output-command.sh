#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

echo PW=hunter2 >vars
chmod 600 vars
# shellcheck disable=SC2016 # The inner shell expands it.
proviso task add a --env-file vars -- sh -xc 'false "$PW"'
expect-status 1 proviso start a 2>/dev/null
wait-until check-notification-count -eq 1
read_notifications | tee notifications.json
expect-status 1 grep hunter2 notifications.json
