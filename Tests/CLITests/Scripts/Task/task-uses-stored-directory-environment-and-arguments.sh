#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
mkdir work
cd work
printf 'export A="x y"\r\n# note\n' >vars
# shellcheck disable=SC2016 # The inner shell expands it.
proviso task add "$LOCK" --env-file vars -- \
  sh -c 'printf "[%s]" "$A" "$B" "${PWD##*/}" "$@"' - '$HOME' "it's" '100%' $'a\n#b' ''
cd /
B=leak proviso start "${LOCK^^}"
proviso log "$LOCK" --output
stat -c %a ~/.config/proviso/tasks/*
