#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

configure-network managed 1
sudo nmcli connection modify link1 connection.id Phone
sudo nmcli connection add type ethernet con-name Home ifname absent0
sudo nmcli connection add type wifi con-name Office ssid Phones
wait-until proviso check --if connection:Phone
