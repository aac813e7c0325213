#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --whenever path:go -- touch old
proviso task add b --every daily -- touch timed
wait_for_match waiting systemctl --user status proviso-trigger-a
sed -i s/old/new/ .config/proviso/tasks/a.task
touch go
wait-until test -e new
test ! -e old
sed -i s/daily/weekly/ .config/proviso/tasks/b.task
proviso task list | tr -s ' '
sed -i /^every/d .config/proviso/tasks/b.task
systemctl --user start --wait proviso-timer-b
expect-failure systemctl --user is-active proviso-task-b
test ! -e timed
proviso task enable b
proviso task list | tr -s ' '
