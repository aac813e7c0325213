#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily --if path:go -- touch old
elapse_timer a
wait_for_task_state waiting a
EDITOR='sed -i s/old/new/' proviso task edit a
touch go
wait-until test -e new
test ! -e old
