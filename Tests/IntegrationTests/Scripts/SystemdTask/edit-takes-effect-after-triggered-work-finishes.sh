#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch go
proviso task add a --whenever path:go --settle 0 -- sh -c 'touch started; wait-until test -e end'
wait-until test -e started
EDITOR='sed -i s/path:go/path:other/' proviso task edit a
proviso task enable a
touch end
wait_for_match 'waiting.*path:other' journalctl --user -u proviso-trigger-a
text=$(sed s/path:other/path:third/ .config/proviso/tasks/a.task)
echo "$text" >.config/proviso/tasks/a.task
wait_for_match 'waiting.*path:third' journalctl --user -u proviso-trigger-a
proviso log | tail -n +2 | tr -s ' ' | cut -d ' ' -f 3,4 | xargs echo runs:
