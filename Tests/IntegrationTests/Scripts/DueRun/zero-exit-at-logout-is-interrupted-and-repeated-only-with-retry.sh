#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add once --every daily -- sh -c 'trap exit TERM; echo >>once; until test -e end; do sleep 0.05; done; true'
proviso task add again --every daily --retry 1 --retry-delay 1h -- \
  sh -c 'trap exit TERM; echo >>again; until test -e end; do sleep 0.05; done; true'
systemctl --user start proviso-task-once proviso-task-again
wait-until test -s once -a -s again
stop_user_manager
touch end
start_user_manager
wait_for_task_state succeeded again
test "$(wc -l <again) $(wc -l <once)" = '2 1'
expect-status 1 proviso check --if after:once
ls ~/.local/state/proviso/notices
proviso log once
