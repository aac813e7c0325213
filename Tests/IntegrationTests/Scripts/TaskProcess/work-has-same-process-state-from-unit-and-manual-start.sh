#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- sh -c 'grep SigIgn /proc/self/status | tail -c 8; umask; (sleep 0.2; echo job) &'
(
  umask 077
  proviso start a
) >manual-output
grep -x job manual-output
grep -x 0000000 manual-output
systemctl --user start --wait proviso-task-a
proviso log a --output | diff - manual-output
