#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

server_option=$1

sudo tee /etc/systemd/network/client.network <<END
[Match]
Name=eth1
[Network]
DHCP=ipv4
IPv6AcceptRA=no
LinkLocalAddressing=no
END
sudo tee /etc/systemd/network/server.network <<END
[Match]
Name=peer1
[Network]
Address=10.0.1.1/24
DHCPServer=yes
[DHCPServer]
Router=10.0.1.254
$server_option
END
control-daemon start networkd
