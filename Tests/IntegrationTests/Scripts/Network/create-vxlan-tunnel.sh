#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

sudo ip link add vpn0 up type vxlan id 1 remote 10.0.1.1 dstport 4789
sudo ip address add 10.9.0.2/24 dev vpn0
sudo ip -n isp link add vpn0 up type vxlan id 1 remote 10.0.1.2 dstport 4789
sudo ip -n isp address add 10.9.0.1/24 dev vpn0
