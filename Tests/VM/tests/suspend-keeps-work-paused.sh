#!/usr/bin/env bash
# Paused work stays frozen across a suspend and continues when its condition holds. --time-limit excludes the suspend.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --while ac-power --on-loss pause --time-limit 10m -- run-workload backup
advance_to_midnight
wait_until has_start_count 1 backup

suspend_until '+1 hour' off
wait_until is_in_state paused backup
heartbeat=$(get_heartbeat backup)
suspend_until '+1 hour'
assert_holds_for 4 output_equals "$heartbeat" get_heartbeat backup

suspend_until '+1 hour' on
wait_for_progress backup
finish_workload backup
wait_for_successes 1 backup
has_start_count 1 backup
