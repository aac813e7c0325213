#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily --wait 12h --if path:mains -- sh -c 'echo >>starts'
elapse_timer a
wait_for_task_state waiting a
restart_user_manager
wait_for_task_state waiting a
touch mains
wait_for_task_state succeeded a
wait_for_task_service_exit a
restart_user_manager
wait_for_task_state scheduled a
test "$(wc -l <starts)" = 1
wait-until expect-failure pgrep -x proviso
