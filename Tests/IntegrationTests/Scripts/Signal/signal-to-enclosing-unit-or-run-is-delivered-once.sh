#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

rm started sigterm-count
proviso run --name outer -- /run/test/bin/proviso run --lock a -- ./counter &
wait_for_signal_counter
wait_for_match '^2$' pgrep -c Proviso-witness
proviso cancel outer
expect_one_sigterm
