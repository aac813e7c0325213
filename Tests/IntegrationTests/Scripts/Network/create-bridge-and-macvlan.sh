#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

configure-network link 1
configure-network tunnel tap
simulate_wifi_device
sudo ip link add br0 up type bridge
sudo ip link set eth1 master br0
sudo ip link set vpn0 master br0
sudo ip link add top up link br0 type macvlan
sudo ip address add 10.0.1.2/24 dev top
sudo ip route add default via 10.0.1.1
