#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

rm -r .local
run=(/run/test/bin/proviso run --name n --lock n -- true)
sudo env HOME="$HOME" "${run[@]}"
sudo env XDG_STATE_HOME="$HOME"/state "${run[@]}"
sudo /run/test/bin/proviso log n | grep -c succeeded
find ~ ! -user tester | wc -l
"${run[@]}"
