#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

name=org.proviso.Proviso1

proviso serve &>/dev/null &
gdbus wait --session $name
for _ in $(seq 12); do
  busctl --user --timeout 140 call $name /org/proviso/Proviso1 $name Check as 2 -- --if "confirm:Continue?" >>answers 2>&1 &
done
wait_for_match_count 12 '' proviso answer
screen-automation click Continue?
wait-until test -s answers
screen-automation click Yes
wait-until grep satisfied answers
xdotool key super+v sleep 2
screen-automation save gnome-list
