#!/usr/bin/env bash
# Work that is still offline at the end of the resume window is stopped. Its retry waits for Wi-Fi without --wait.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --while connection:Home --retry 3 --retry-delay 1s -- run-workload backup
advance_to_midnight
wait_until has_start_count 1 backup

suspend_until 07:00
wait_until --timeout 180 is_in_state waiting backup
assert_holds_for 10 is_in_state waiting backup
has_start_count 1 backup

connect_wifi
wait_until has_start_count 2 backup
finish_workload backup
wait_for_successes 1 backup
output_equals 0 count_all_notifications
