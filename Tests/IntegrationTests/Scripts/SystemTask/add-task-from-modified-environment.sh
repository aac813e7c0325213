#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir bin
umask 0
LEAK=1 XDG_CONFIG_HOME=~/leak sudo -E PATH=~/bin:"$PATH" proviso task add --system a --allow active --show-output -- \
  sh -c 'id; env; pwd; umask; ls /proc/self/fd | xargs; cat; echo oops >&2; exit 3'
