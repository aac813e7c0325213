#!/usr/bin/env bash
# A time trigger fires once per window, also when a suspend spans the gap between two windows.
set -euo pipefail
source ../guest/helpers.sh

proviso task add report --whenever time:09:00-17:00 -- true
wait_until output_equals 1 count_successes report

suspend_until 'tomorrow 09:30'
wait_until output_equals 2 count_successes report

suspend_until 11:00
assert_holds_for 10 output_equals 2 count_successes report
