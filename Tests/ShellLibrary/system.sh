# shellcheck shell=bash
# Functions that configure or query the test container.

# Builds and installs the Debian package. Compression is disabled, because it would use most of a test's time limit
# under load.
install_package() {
  sudo dpkg --install "$(DPKG_DEB_COMPRESSOR_TYPE=none "$PROVISO_PROJECT/scripts/deb" /run/test/bin/proviso .)"
}

# Authorizes a new key of tester, and starts sshd for run-over-ssh.
start_ssh_server() {
  ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
  cp ~/.ssh/*.pub ~/.ssh/authorized_keys
  control-daemon start ssh
}

# Waits until pkttyagent has disabled terminal echo. It discards earlier input.
wait_for_password_prompt() {
  # shellcheck disable=SC2016 # The polled shell expands it at each attempt.
  wait-until sudo sh -c 'stty -a </dev/$(ps -o tty= -C pkttyagent) | grep -w -e -echo'
}

# Waits for the desktop's polkit dialog, and submits the password.
enter_desktop_password() {
  wait-until screen-automation find Cancel
  xdotool type test-password
  xdotool key Return
}

# set_power_profile PROFILE
set_power_profile() {
  local name=net.hadess.PowerProfiles
  busctl set-property $name /net/hadess/PowerProfiles $name ActiveProfile s "$1"
}

# set_locked_hint true|false   Sets logind's LockedHint of the caller's session.
set_locked_hint() {
  busctl call org.freedesktop.login1 /org/freedesktop/login1/session/self org.freedesktop.login1.Session SetLockedHint b "$1"
}

# Makes sysfs report eth1 as a Wi-Fi device.
simulate_wifi_device() {
  echo DEVTYPE=wlan >wlan
  sudo mount --bind wlan /sys/class/net/eth1/uevent
}

# Mounts the directory "real" at "share" through two FUSE servers. Once the inner one is stopped, the outer one reads
# each request and never replies.
mount_nested_share() {
  mkdir -p real/proviso/plugins inner share
  bindfs --no-allow-other -o attr_timeout=0,entry_timeout=0 real inner
  bindfs --no-allow-other -o attr_timeout=0,entry_timeout=0 inner share
}

# Closes dunst's notifications, and prints its history, which includes them.
read_notifications() {
  dunstctl close-all
  dunstctl history
}

# wait_for_notification PATTERN
wait_for_notification() { wait_for_match "$1" sh -c 'dunstctl close-all; dunstctl history'; }

# Makes the session bus unreachable for the rest of the script.
disable_session_bus() {
  export DBUS_SESSION_BUS_ADDRESS=unix:path=/nonexistent
  unset XDG_RUNTIME_DIR
}

# install_activation_file BUS_NAME COMMAND_LINE   Makes the session bus run COMMAND_LINE to activate BUS_NAME.
install_activation_file() {
  printf '[D-BUS Service]\nName=%s\nExec=%s\n' "$1" "$2" >~/.local/share/dbus-1/services/"$1".service
  busctl --user call org.freedesktop.DBus / org.freedesktop.DBus ReloadConfig
}
