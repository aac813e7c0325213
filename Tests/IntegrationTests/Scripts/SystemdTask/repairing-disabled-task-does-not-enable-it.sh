#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- true
proviso task disable a
echo junk >>.config/proviso/tasks/a.task
EDITOR='sed -i /junk/d' proviso task edit a
proviso task list | tr -s ' '
