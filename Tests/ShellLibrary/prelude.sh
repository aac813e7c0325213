# shellcheck shell=bash
# Enables strict mode and defines the shared functions. Every test script, inline or in a file, sources it first.
set -Eeuo pipefail
shopt -s inherit_errexit

# report_failed_step LINE STATUSES COMMAND   Prints the failed step and its call stack, and exits with 99.
#
# Shell.swift detects both the message and the status: a script may redirect stderr, and bash discards the status of a
# background job or a command substitution.
report_failed_step() {
  local frame
  echo "${BASH_SOURCE[1]:-script}: step failed at line $1 with status $2: $3"
  for ((frame = 1; frame < ${#BASH_LINENO[@]}; frame++)); do
    if ((BASH_LINENO[frame] > 0)); then echo "  called from ${BASH_SOURCE[frame + 1]:-script}:${BASH_LINENO[frame]}"; fi
  done
  exit 99
} >&2
trap 'report_failed_step "$LINENO" "${PIPESTATUS[*]}" "$BASH_COMMAND"' ERR

# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/polling.sh"
# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/processes.sh"
# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/system.sh"
# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/tasks.sh"
