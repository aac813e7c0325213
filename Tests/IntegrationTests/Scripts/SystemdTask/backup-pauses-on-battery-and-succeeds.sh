#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkfifo gate
echo 'RESTIC_PASSWORD_COMMAND=cat gate' >>.config/restic/env
EDITOR='sed -i s/daily/2s/' proviso task edit backup
wait-until pgrep -f '^cat gate'
set-power-supply unplug
wait_for_match 'paused.*battery' proviso task list
set-power-supply plug
wait_for_match running proviso task list
proviso task disable backup
echo secret >gate
wait_for_match succeeded proviso task list
proviso log backup --output
