# shellcheck shell=bash
# Functions for the tasks of tester.

# wait_for_task_state STATE NAME   Waits until `proviso task list` shows the task in STATE.
wait_for_task_state() { wait_for_match "^$2 .*\\b$1\\b" proviso task list; }

# wait_for_task_service_exit NAME
wait_for_task_service_exit() {
  wait_for_match '^\(inactive\|failed\)$' systemctl --user show -P ActiveState "proviso-task-$1"
}

# wait_for_armed_trigger NAME   Waits until the task's trigger has evaluated its conditions as unmet.
wait_for_armed_trigger() {
  wait-until bash -c "journalctl --user -u proviso-trigger-$1 -o cat | tail -n 1 | grep waiting"
}

# Stopping and starting the user's service manager simulate a logout and a login.
stop_user_manager() { sudo systemctl stop user@4242; }

start_user_manager() {
  sudo systemctl start user@4242
  systemctl --user is-system-running --wait >/dev/null || true
}

restart_user_manager() {
  stop_user_manager
  start_user_manager
}

# backdate_schedule NAME   Sets the schedule's timestamps in the task's state file to two days ago.
backdate_schedule() {
  sed -i -E "s/(handledUntil|nextOccurrence)\":[0-9.]+/\1\":$(date -d '2 days ago' +%s)/g" \
    ~/.local/state/proviso/tasks/"$1".json
}

# elapse_timer NAME   Simulates the timer of a daily task elapsing for an occurrence.
elapse_timer() {
  backdate_schedule "$1"
  systemctl --user start "proviso-timer-$1"
}
