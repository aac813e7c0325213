#!/usr/bin/env bash
# --grace counts awake time only, so work that is handling SIGTERM is not killed after a longer suspend.
set -euo pipefail
source ../guest/helpers.sh

run_as_tester systemd-run --user --quiet proviso run --name backup --grace 10m -- run-workload backup --ignore-sigterm
wait_until has_start_count 1 backup
run_as_tester systemd-run --user --quiet proviso cancel backup
wait_until output_equals 1 count_events sigterm backup

suspend_until '+1 hour'
wait_for_progress backup
finish_workload backup
wait_until output_equals 1 count_events finish backup
