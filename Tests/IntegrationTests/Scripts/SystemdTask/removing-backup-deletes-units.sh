#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task remove backup
wait-until sh -c '! systemctl --user --all | grep proviso-'
find .config .local/share -name '*proviso-*' | expect-status 1 grep .
