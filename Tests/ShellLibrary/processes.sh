# shellcheck shell=bash
# Assertions about the processes of supervised work.

# wait_for_sleep_count COUNT   Waits until exactly COUNT live processes match "sleep 100*".
wait_for_sleep_count() { wait_for_match "^$1\$" pgrep -c -r S,R,T,D -f '^sleep 100'; }

# Waits until Tests/Fixtures/process_tree.sh has started all its processes.
wait_for_process_tree() {
  wait-until test -e started
  wait_for_sleep_count 3
}

# Asserts that the file "ticks" does not grow for 0.3 s.
expect_ticks_stopped() {
  local line_count
  line_count=$(wc -l <ticks)
  sleep 0.3
  test "$line_count" = "$(wc -l <ticks)"
}

# Waits until the work writes to the file "ticks" again.
wait_for_tick() {
  rm ticks
  wait-until test -e ticks
}

# Waits until Tests/Fixtures/count_sigterms.py and Proviso's signal probe are both running.
wait_for_signal_counter() {
  wait-until test -e started
  wait-until pgrep Proviso-witness
}

# Waits for Tests/Fixtures/count_sigterms.py to exit, and asserts that it received one SIGTERM.
expect_one_sigterm() {
  wait-until test -s sigterm-count
  grep -x 1 sigterm-count
}
