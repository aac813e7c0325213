#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

run_arguments=$1

rm -f pid out status
touch ok
echo "echo \$\$ >pid; exec proviso run $run_arguments" >gate
echo 'cd ~; sh gate >out 2>&1; echo $? >status; exec tail -f /dev/null' >job
