#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

recipe=$1

configure-network managed 1
set-power-supply unplug
mkdir Documents
eval "$recipe"
systemctl --user start proviso-task-backup
wait-until sh -c 'proviso status | grep "on battery"'
set-power-supply plug
