#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

run-as-user root cp "$PROVISO_PROJECT"/Examples/MessageOfTheDay/*.conf /etc/dbus-1/system.d/
run-as-user root gdbus call --system -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ReloadConfig
proviso policy org.example.motd --message Motd | run-as-user root tee /usr/share/polkit-1/actions/motd.policy
echo 'polkit.addRule(function(action, subject) { return subject.user == "tester" ? "yes" : "no" })' |
  run-as-user root tee /etc/polkit-1/rules.d/motd.rules
run-as-user root env LD_LIBRARY_PATH=/run/test/runtime "$PROVISO_PROJECT"/.build/debug/MessageOfTheDay &>/dev/null &
gdbus wait --system --timeout 60 org.example.Motd1
wait-until proviso check --if polkit:org.example.motd
