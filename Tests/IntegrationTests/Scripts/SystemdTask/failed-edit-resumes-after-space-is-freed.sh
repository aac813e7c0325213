#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso start a
# shellcheck disable=SC2011 # The test compares the sorted names, on one line.
ls -A .config/proviso/tasks | xargs
rm .config/proviso/filler
EDITOR=true proviso task edit a >/dev/null
proviso start a
