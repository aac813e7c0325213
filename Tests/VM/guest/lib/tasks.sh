# shellcheck shell=bash
# Queries of tasks, and of the events that bin/run-workload and bin/print-restic-password log.
# A query with --system runs as root.

proviso() { run_as_tester proviso "$@"; }

query_proviso() {
  if [[ ${!#} == --system ]]; then command proviso "$@"; else proviso "$@"; fi
}

# get_task_state NAME [--system]
get_task_state() { query_proviso task list --json "${@:2}" | jq -r --arg name "$1" '.[] | select(.name == $name).state'; }

# is_in_state STATE NAME [--system]
is_in_state() { output_equals "$1" get_task_state "${@:2}"; }

# count_successes NAME [--system]
count_successes() { query_proviso log "$1" --json "${@:2}" | jq 'map(select(.state == "succeeded")) | length'; }

# wait_for_successes COUNT NAME [--system]   Waits until the scheduled task has COUNT successes and no run in progress.
wait_for_successes() {
  wait_until output_equals "$1" count_successes "${@:2}"
  wait_until is_in_state scheduled "${@:2}"
}

# count_events EVENT NAME
count_events() {
  local file=$TESTER_HOME/$2.events
  if [[ -e $file ]]; then awk -v event="$1" '$1 == event { count++ } END { print count + 0 }' "$file"; else echo 0; fi
}

# has_start_count COUNT NAME
has_start_count() { output_equals "$1" count_events start "$2"; }

get_heartbeat() { stat --format %s "$TESTER_HOME/$1.heartbeat"; }

# Waits until the workload has written several more heartbeats.
wait_for_progress() {
  local heartbeat
  heartbeat=$(get_heartbeat "$1")
  wait_until has_heartbeat_above $((heartbeat + 3)) "$1"
}

has_heartbeat_above() { (($(get_heartbeat "$2") > $1)); }

finish_workload() { touch "$TESTER_HOME/$1.finish"; }
