#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

wait-until grep -q 'waiting for' screen
set-power-supply plug
invoke-notification-action Yes
wait-until test -e started
set-power-supply unplug
wait-until grep -q 'paused' screen
set-power-supply plug
wait-until grep -q 'continuing' screen
touch finish
