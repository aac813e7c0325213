#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

stage=$1
timeout=$2

agent=()
polkit_action=org.example.test.yes
unmet_condition=()
case $stage in
  authenticating)
    agent=(fake-polkit-agent ignore)
    polkit_action=org.example.test.auth
    ;;
  waiting) unmet_condition=(--if path:/no) ;;
esac

cat errors >&2 &
XDG_STATE_HOME=~/state exec "${agent[@]}" proviso run --name job --lock job \
  --wait "$timeout" --while-not screen-locked --while gatekeeper "${unmet_condition[@]}" \
  --if "polkit:$polkit_action" --with "timeout=$timeout" \
  --if 'confirm:Go?' --with "timeout=$timeout" -- sh -c 'touch ran; until test -e finish; do sleep 0.1; done' 2>errors
