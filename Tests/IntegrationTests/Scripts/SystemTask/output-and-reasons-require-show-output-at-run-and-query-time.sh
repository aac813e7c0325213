#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso start a || echo $?
expect-status 3 proviso start b
expect-status 75 proviso start a
wait_for_notification 'b failed'
bash "${0%/*}/print-all-user-visible-output.sh"
