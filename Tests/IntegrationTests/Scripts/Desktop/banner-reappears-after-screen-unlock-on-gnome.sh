#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

wait-until screen-automation find Yes
loginctl lock-session "$XDG_SESSION_ID"
wait-until proviso check --if screen-locked
wait-until expect-failure screen-automation find Yes
xdotool key space
loginctl unlock-session "$XDG_SESSION_ID"
screen-automation click Yes
