# shellcheck shell=bash
# Sourced by every test, whose working directory is tests/.
source ../guest/lib/assertions.sh
source ../guest/lib/desktop.sh
source ../guest/lib/hardware.sh
source ../guest/lib/tasks.sh
source ../guest/lib/wifi.sh

# Prints the failed command's call stack and the guest's state. Only the main shell reports.
report_failure() {
  local frame
  ((BASH_SUBSHELL == 0)) || return 0
  for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
    local file=${BASH_SOURCE[frame]} line_number=${BASH_LINENO[frame - 1]}
    echo "error: ${file##*/}:$line_number: $(sed -n "${line_number}s/^ *//p" "$file")"
  done
  trap - ERR
  set +e
  date
  proviso task list
  proviso log
  command proviso task list --system
  command proviso log --system
  grep -E $'^\t(summary|body):' "$TESTER_HOME/notifications.log"
  tail "$TESTER_HOME"/*.events
  journalctl --no-pager --no-hostname --lines 100 --priority info --output short-monotonic
  exit 1
}

set -o errtrace
trap report_failure ERR
