# shellcheck shell=bash
# Functions that poll with wait-until.

# wait_for_match PATTERN COMMAND [ARG]...   Waits until a line of COMMAND's output matches the basic regular expression.
wait_for_match() {
  # shellcheck disable=SC2016 # The polled shell expands it at each attempt.
  wait-until bash -c '"${@:2}" | grep -e "$1"' - "$@"
}

# wait_for_match_count COUNT PATTERN COMMAND [ARG]...   Waits until exactly COUNT lines of COMMAND's output match.
wait_for_match_count() {
  # shellcheck disable=SC2016 # The polled shell expands it at each attempt.
  wait-until bash -c 'test "$("${@:3}" | grep -c -e "$2")" = "$1"' - "$@"
}

# wait_for_line_count COUNT FILE
wait_for_line_count() {
  # shellcheck disable=SC2016 # The polled shell expands it at each attempt.
  wait-until bash -c 'test "$(wc -l <"$2")" = "$1"' - "$@"
}
