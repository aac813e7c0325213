#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso start backup
set-power-supply unplug
wait-until proviso check --quiet --unless ac-power
systemctl --user start --no-block proviso-task-backup
wait_for_match battery proviso status
