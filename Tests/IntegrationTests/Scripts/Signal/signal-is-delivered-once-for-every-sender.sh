#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

send_command=$1

setsid proviso run --lock a -- ./counter &
# shellcheck disable=SC2034 # send_command reads it.
pid=$!
wait_for_signal_counter
eval "$send_command"
expect_one_sigterm
