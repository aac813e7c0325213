#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

invoke-notification-action Yes
wait-until test -e /secret
wait-until check-notification-count -gt 0
read_notifications | tee notifications.json
