# shellcheck shell=bash
# Assertions. A predicate passed to one runs without errexit, so it must return its result explicitly.

# Prints whole seconds since boot, which setting the clock does not change.
get_uptime() { cut -d . -f 1 /proc/uptime; }

# wait_until [--timeout SECONDS] COMMAND...   Polls until COMMAND succeeds. The default timeout is 120 seconds.
wait_until() {
  local timeout=120 deadline output
  if [[ $1 == --timeout ]]; then
    timeout=$2
    shift 2
  fi
  deadline=$(($(get_uptime) + timeout))
  until output=$("$@" 2>&1); do
    if (($(get_uptime) >= deadline)); then
      echo "error: timed out after $timeout s waiting for '$*'${output:+: $output}"
      return 1
    fi
    sleep 1
  done
  echo "ok: $*"
}

# assert_holds_for SECONDS COMMAND...   Polls COMMAND for at least SECONDS, and fails as soon as it fails.
assert_holds_for() {
  local deadline=$(($(get_uptime) + $1))
  while "${@:2}"; do
    if (($(get_uptime) > deadline)); then return 0; fi
    sleep 1
  done
  echo "error: expected '${*:2}' to hold for $1 s"
  return 1
}

# output_equals EXPECTED COMMAND...   Succeeds if COMMAND succeeds and prints EXPECTED.
output_equals() {
  local actual
  actual=$("${@:2}") || return
  if [[ $actual != "$1" ]]; then
    echo "error: expected '$1' from '${*:2}', got '$actual'"
    return 1
  fi
}

fail_test() {
  echo "error: $1"
  return 1
}
