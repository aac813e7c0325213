#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

page=$1

mkdir www
echo "$page" >www/check
printf '[connectivity]\nuri=http://10.0.1.1/check\n' | sudo tee /etc/NetworkManager/conf.d/check.conf
configure-network managed 1
sudo ip netns exec isp python3 -m http.server -d www -b 10.0.1.1 80 &>/dev/null &
wait-until proviso check --if reachable:10.0.1.1:80
sudo nmcli networking connectivity check
