#!/usr/bin/env bash
# A system task that reboots the machine is recorded as succeeded, and is not repeated although it has retries left.
set -euo pipefail
source ../guest/helpers.sh

get_run_states() { query_proviso log restart --json --system | jq -r 'map(.state) | join(" ")'; }

case $BOOT_COUNT in
  1)
    run_as_tester sudo proviso task add --system restart --every daily --retry 3 --retry-delay 1s -- systemctl reboot
    advance_to_midnight
    wait_for_reboot
    ;;
  2)
    wait_until output_equals '' systemctl list-jobs --no-legend
    assert_holds_for 15 is_in_state scheduled restart --system
    output_equals succeeded get_run_states
    ;;
  *) fail_test "expected 2 boots, got $BOOT_COUNT" ;;
esac
