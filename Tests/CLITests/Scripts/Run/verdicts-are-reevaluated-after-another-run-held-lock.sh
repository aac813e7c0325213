#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso run --name j --lock "$LOCK" --if overdue:1d --if 'command:touch checking; wait-until test -e ran' -- \
  sh -c 'echo >>ran' &
wait-until test -e checking
proviso run --name j --lock "$LOCK" --if overdue:1d --if 'command:echo >>checks' -- sh -c 'echo >>checked'
touch ran
status=0
wait $! || status=$?
cat ran checks checked | wc -l
exit $status
