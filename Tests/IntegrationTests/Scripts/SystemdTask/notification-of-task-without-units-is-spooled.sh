#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

control-daemon kill dunst
proviso task add a -- false
expect-status 1 proviso start a
wait-until pgrep -f 'show-notice[s]'
control-daemon start dunst
wait-until check-notification-count -eq 1
