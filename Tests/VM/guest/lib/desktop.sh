# shellcheck shell=bash
# The ordinary user, tester, and that user's desktop.
TESTER_HOME=/home/tester

run_as_tester() {
  setpriv --reuid tester --regid tester --init-groups env --ignore-environment --chdir "$TESTER_HOME" \
    HOME="$TESTER_HOME" USER=tester LOGNAME=tester LANG="$LANG" PATH=/usr/local/bin:/usr/bin \
    XDG_RUNTIME_DIR=/run/user/4242 DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/4242/bus "$@"
}

# Starts an X11 session with dunst on seat0.
log_in() {
  systemd-run --quiet --unit desktop --uid tester -p PAMName=login -p TTYPath=/dev/tty1 -p StandardInput=tty \
    -p StandardOutput=journal -E XDG_SESSION_TYPE=x11 -E XDG_SEAT=seat0 -E XDG_VTNR=1 -E DISPLAY=:0 -E LANG \
    /usr/local/bin/run-desktop
  wait_until --timeout 180 run_as_tester busctl --user status org.freedesktop.Notifications
}

count_displayed_notifications() { run_as_tester dunstctl count displayed; }

# Counts the notifications since login, including closed ones.
count_all_notifications() { run_as_tester dunstctl count | awk '{ total += $NF } END { print total }'; }

# Opens dunst's action menu, in which dunstrc selects Retry.
invoke_retry_action() { run_as_tester dunstctl context; }
