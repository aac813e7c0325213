#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --whenever path:go --settle 0 -- sh -c 'echo >>starts; rm go; kill 0'
touch go
wait_for_line_count 1 starts
wait_for_task_service_exit a
wait_for_armed_trigger a
echo junk >>~/.config/proviso/tasks/a.task
wait_for_match junk journalctl --user -u proviso-trigger-a
sed -i /junk/d ~/.config/proviso/tasks/a.task
touch go
wait_for_line_count 2 starts
