#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

case $1 in
  command) false ;;
  pipeline) false | cat ;;
  substitution) : "$(false)" ;;
  function) expect_ticks_stopped ;;
esac
exit 1
