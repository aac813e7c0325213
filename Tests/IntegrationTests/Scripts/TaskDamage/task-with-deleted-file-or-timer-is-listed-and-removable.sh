#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- true
proviso task add b --every daily -- true
rm ~/.config/proviso/tasks/a.task .config/systemd/user/proviso-task-b.timer
proviso task list | tr -s ' '
proviso task remove a
proviso task remove b
find .config -name 'proviso-*' | expect-status 1 grep .
