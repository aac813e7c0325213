#!/usr/bin/env bash
# The first example of docs/tasks.md creates exactly one restic snapshot per occurrence, whatever interrupts it.
# A failure raises one notification, whose Retry action runs the task.
set -euo pipefail
source ../guest/helpers.sh

repository=$TESTER_HOME/repository

run_restic() { run_as_tester env RESTIC_PASSWORD=test-password restic --repo "$repository" "$@"; }
count_snapshots() { run_restic snapshots --no-lock --json | jq length; }
block_restic() { touch /run/block-restic; }
unblock_restic() { rm /run/block-restic; }
has_restic_exited() { ! pgrep --exact restic; }

# write_env_file REPOSITORY
write_env_file() {
  printf '%s\n' "RESTIC_REPOSITORY=$1" RESTIC_PASSWORD_COMMAND=/usr/local/bin/print-restic-password |
    run_as_tester tee .config/restic/env >/dev/null
}

# wait_for_snapshots COUNT
wait_for_snapshots() {
  wait_for_successes "$1" backup
  output_equals "$1" count_snapshots
  is_in_state scheduled backup
}

add_documented_task() {
  run_as_tester mkdir -p Documents .config/restic
  run_as_tester cp /etc/os-release Documents/
  run_restic init --quiet
  write_env_file "$repository"
  run_as_tester bash -e /opt/documented-example.sh
}

reboot_while_waiting() {
  echo 'stage 1: reboot while waiting for AC power'
  set_ac_power off
  advance_to_midnight
  wait_until is_in_state waiting backup
  reboot_guest
}

verify_backup_after_reboot() {
  log_in
  connect_wifi
  wait_until is_in_state waiting backup
  has_start_count 0 restic
  set_ac_power on
  wait_for_snapshots 1
}

verify_suspend_while_running() {
  echo 'stage 2: suspend while running'
  block_restic
  advance_to_midnight
  wait_until has_start_count 2 restic
  suspend_until 07:00
  connect_wifi
  unblock_restic
  wait_for_snapshots 2
  has_start_count 2 restic
}

verify_suspend_across_schedule() {
  echo 'stage 3: suspend across the scheduled time'
  suspend_until 'tomorrow 07:00'
  connect_wifi
  wait_for_snapshots 3
  has_start_count 3 restic
  output_equals 0 count_all_notifications
}

cut_power_while_running() {
  echo 'stage 4: power cut while running'
  block_restic
  advance_to_midnight
  wait_until has_start_count 4 restic
  sync "$TESTER_HOME/restic.events"
  cut_power
}

verify_backup_after_power_cut() {
  log_in
  connect_wifi
  wait_until has_start_count 5 restic
  wait_for_snapshots 4
  has_start_count 5 restic
  output_equals 0 count_all_notifications
}

verify_failure_notification() {
  echo 'stage 5: wrong repository path'
  write_env_file "$repository-missing"
  advance_to_midnight
  # The first retry delay, 30 s, elapses in real time. A suspend skips each of the other two.
  for start_count in 7 8; do
    wait_until --timeout 180 has_start_count "$start_count" restic
    wait_until has_restic_exited
    output_equals 0 count_all_notifications
    suspend_until '+4 minutes'
    connect_wifi
  done
  wait_until --timeout 180 has_start_count 9 restic
  wait_until is_in_state scheduled backup
  wait_until output_equals 1 count_displayed_notifications
  assert_holds_for 5 output_equals 1 count_all_notifications
}

verify_retry_action() {
  echo 'stage 6: Retry'
  write_env_file "$repository"
  invoke_retry_action
  wait_until has_start_count 10 restic
  wait_for_snapshots 5
  wait_until output_equals 0 count_displayed_notifications
}

case $BOOT_COUNT in
  1)
    add_documented_task
    reboot_while_waiting
    ;;
  2)
    verify_backup_after_reboot
    verify_suspend_while_running
    verify_suspend_across_schedule
    cut_power_while_running
    ;;
  3)
    verify_backup_after_power_cut
    verify_failure_notification
    verify_retry_action
    ;;
esac
