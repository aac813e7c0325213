# shellcheck shell=bash
# The start function of each session daemon, for bin/control-daemon. Those after start_portal require the image "desktops".
notifications_bus_name=org.freedesktop.Notifications

start_screen() {
  install -d -m 1777 /tmp/.X11-unix
  start_in_session Xvfb :0 -screen 0 1280x720x24 -nolisten tcp -ac -noreset
  wait-until xdotool getmouselocation
}

# dunstrc's menu command selects the label that bin/invoke-notification-action wrote.
start_dunst() {
  start_in_session dunst -config "$PROVISO_PROJECT/Tests/Container/dunstrc"
  wait_for_bus_name $notifications_bus_name
}

start_stock-dunst() {
  start_in_session dunst
  wait_for_bus_name $notifications_bus_name
}

start_xfce() {
  start_in_session /usr/lib/*/xfce4/notifyd/xfce4-notifyd
  wait_for_bus_name $notifications_bus_name
}

start_portal() {
  run-as-user tester gsettings set org.gnome.system.location enabled true
  name=portal-gtk start_in_session /usr/libexec/xdg-desktop-portal-gtk
  wait_for_bus_name org.freedesktop.impl.portal.desktop.gtk
  name=geoclue-agent start_in_session /usr/libexec/geoclue-2.0/demos/agent
  start_in_session /usr/libexec/xdg-desktop-portal
  wait_for_bus_name org.freedesktop.portal.Desktop
}

start_gnome() {
  run-as-user tester gsettings set org.gnome.shell welcome-dialog-last-shown-version 999
  # GNOME Shell locks the screen only if gdm is running.
  systemctl start gdm
  start_in_session env XDG_CURRENT_DESKTOP=GNOME LIBGL_ALWAYS_SOFTWARE=1 gnome-shell --x11
  wait_for_bus_name $notifications_bus_name
  wait-until grep 'GNOME Shell started' /run/test/log/gnome
  # GNOME Shell starts in the overview.
  xdotool key Escape
}

start_plasma() {
  local plasma=(env XDG_CURRENT_DESKTOP=KDE KDE_SESSION_VERSION=6 QT_QUICK_BACKEND=software)
  run-as-user tester "${plasma[@]}" dbus-update-activation-environment --systemd DISPLAY XDG_CURRENT_DESKTOP
  name=kwin start_in_session "${plasma[@]}" kwin_x11
  name=plasma-agent start_in_session "${plasma[@]}" /usr/lib/*/libexec/polkit-kde-authentication-agent-1
  start_in_session "${plasma[@]}" plasmashell
  wait_for_bus_name org.kde.polkit-kde-authentication-agent-1
  wait_for_bus_name $notifications_bus_name
}

# sway runs in a full-screen X11 window, so that xdotool and screenshots work as for the other desktops.
start_sway() {
  name=sway start_in_session env WLR_BACKENDS=x11 WLR_RENDERER=pixman sway --config /dev/null
  wait-until test -e "$XDG_RUNTIME_DIR/wayland-1"
}

start_swaync() {
  start_sway
  start_in_session env WAYLAND_DISPLAY=wayland-1 GDK_BACKEND=wayland swaync
  wait_for_bus_name $notifications_bus_name
}

start_mako() {
  start_sway
  start_in_session env WAYLAND_DISPLAY=wayland-1 mako
  wait_for_bus_name $notifications_bus_name
}
