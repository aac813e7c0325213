# shellcheck shell=bash
# The AC adapter, the clock, suspend, reboot and USB. run-vm serves the requests that are written to this device.
HOST_SERIAL=/dev/ttyS1
# See battery.asl.
CMOS_UNPLUGGED=0x7e

run_monitor_command() { echo "@monitor $1" >"$HOST_SERIAL"; }

# format_cmos_write ADDRESS VALUE   Prints the monitor commands that write one CMOS byte.
format_cmos_write() { printf 'o /b 0x70 %s;o /b 0x71 %s;' "$1" "$2"; }

# get_unplugged_flag on|off
get_unplugged_flag() { if [[ $1 == on ]]; then echo 0; else echo 1; fi; }

# set_ac_power on|off
set_ac_power() {
  local bytes
  printf -v bytes '\\x%x\\x%x' "$CMOS_UNPLUGGED" "$(get_unplugged_flag "$1")"
  printf '%b' "$bytes" | dd of=/dev/port bs=2 seek=$((0x70)) oflag=seek_bytes status=none
  cat /sys/bus/acpi/devices/ACPI0003:00/hrv >/dev/null
}

# Lets daily timers elapse. Unlike date, timedatectl also sets the hardware clock, which suspend_until depends on.
advance_to_midnight() { timedatectl set-time 23:59:58; }

# suspend_until DATE [on|off]   Suspends to RAM and resumes at DATE, rounded down to the minute.
# The host writes the hardware clock during the suspend, and the state of AC power if it is given.
suspend_until() {
  local minute hour day month year commands suspend_count counter=/sys/power/suspend_stats/success
  read -r minute hour day month year < <(date --date "$1" '+%M %H %d %m %y')
  commands=$(
    if (($# > 1)); then format_cmos_write "$CMOS_UNPLUGGED" "$(get_unplugged_flag "$2")"; fi
    format_cmos_write 0 0
    format_cmos_write 2 "0x$minute"
    format_cmos_write 4 "0x$hour"
    format_cmos_write 7 "0x$day"
    format_cmos_write 8 "0x$month"
    format_cmos_write 9 "0x$year"
  )
  suspend_count=$(<"$counter")
  echo "@suspend ${commands%;}" >"$HOST_SERIAL"
  read -r -t 60 _ <"$HOST_SERIAL"
  systemctl suspend
  until (($(<"$counter") > suspend_count)); do sleep 0.2; done
  wait_until has_resumed
  date '+resumed at %F %T'
}

has_resumed() {
  output_equals 'b false' \
    busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager PreparingForSleep
}

# The test starts again after each of these three, with the next BOOT_COUNT.
wait_for_reboot() {
  sleep 180
  fail_test 'the guest did not reboot within 180 s'
}

reboot_guest() {
  systemctl reboot
  wait_for_reboot
}

cut_power() {
  run_monitor_command system_reset
  wait_for_reboot
}

# The disk is blank and appears as /dev/sda.
attach_usb_disk() {
  run_monitor_command 'device_add usb-storage,drive=usb-disk,id=usb'
  wait_until test -b /dev/sda
}

detach_usb_disk() {
  run_monitor_command 'device_del usb'
  wait_until test ! -b /dev/sda
}
