#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

systemctl --user set-environment FROM=manager
# shellcheck disable=SC2016 # The inner shell expands it.
proviso task add a --every daily -- sh -c 'echo "$FROM $MINE $PATH $PWD"'
MINE=shell FROM=shell proviso start a >manual-output
systemctl --user start --wait proviso-task-a
proviso log a --output | cmp - manual-output
cat manual-output
