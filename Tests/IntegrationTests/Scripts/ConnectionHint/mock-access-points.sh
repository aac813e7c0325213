#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

root=/org/freedesktop/NetworkManager
call=(run-as-user root gdbus call --system -d org.freedesktop.NetworkManager -o)

run-as-user root python3 -m dbusmock --system --template networkmanager &>/dev/null &
wait-until "${call[@]}" $root -m org.freedesktop.DBus.Mock.AddWiFiDevice w wlan0 100
"${call[@]}" $root -m org.freedesktop.DBus.Mock.AddProperty org.freedesktop.NetworkManager Startup '<false>' || true
"${call[@]}" $root -m org.freedesktop.DBus.Mock.AddAccessPoint $root/Devices/w a Guest1 00:00:00:00:00:01 2 2425 5400 80 0
"${call[@]}" $root -m org.freedesktop.DBus.Mock.AddAccessPoint $root/Devices/w b Guest2 00:00:00:00:00:02 2 2425 5400 80 0
"${call[@]}" $root -m org.freedesktop.DBus.Mock.AddWiFiConnection $root/Devices/w c Guest1 ''
