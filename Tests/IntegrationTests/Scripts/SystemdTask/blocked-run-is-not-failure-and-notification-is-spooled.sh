#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

control-daemon kill dunst
proviso task add later --every daily --wait 0s --if path:no -- true
proviso task add broken --every daily -- sh -c 'echo "<b>&"; false'
systemctl --user start --wait proviso-task-later
expect-failure systemctl --user start --wait proviso-task-broken
wait-until pgrep -f 'show-notice[s]'
control-daemon start dunst
wait-until check-notification-count -eq 1
dunstctl close
dunstctl history
