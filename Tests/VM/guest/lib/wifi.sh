# shellcheck shell=bash
# The Wi-Fi network Home. NetworkManager disconnects it at each suspend, and only connect_wifi reconnects it,
# so a test determines how long the guest is offline.

# Moves the second of two simulated radios to the network namespace "router", and serves DHCP on it.
create_router() {
  modprobe mac80211_hwsim radios=2
  ip netns add router
  iw phy phy1 set netns name router
  ip -n router address add 10.0.1.1/24 dev wlan1
  systemd-run --quiet --unit dhcp ip netns exec router \
    dnsmasq --keep-in-foreground --port 0 --no-ping --dhcp-authoritative --dhcp-range 10.0.1.50,10.0.1.99
}

connect_wifi() {
  # hostapd does not recover from a suspend.
  if [[ -e /run/netns/router ]]; then systemctl stop access-point; else create_router; fi
  systemd-run --quiet --collect --unit access-point -p Type=forking ip netns exec router hostapd -B /opt/guest/hostapd.conf
  wait_until nmcli connection up Home
}
