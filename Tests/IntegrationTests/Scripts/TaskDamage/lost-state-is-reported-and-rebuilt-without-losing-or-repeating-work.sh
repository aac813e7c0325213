#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

damage_text=$1
read -r -a damage_command <<<"$damage_text"

proviso task add completed --every daily -- sh -c 'echo >>completed'
proviso task add pending --every daily --if path:go -- sh -c 'echo >>pending'
elapse_timer completed
wait_for_task_state succeeded completed
elapse_timer pending
wait_for_task_state waiting pending
stop_user_manager
"${damage_command[@]}" ~/.local/state/proviso/tasks/{completed,pending}.json
touch go
start_user_manager
wait_for_task_state succeeded pending
wait_for_task_state scheduled completed
test "$(cat completed pending | wc -l)" = 2
wait_for_match completed.json journalctl --user -p err
