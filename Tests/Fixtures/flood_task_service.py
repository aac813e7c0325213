"""Keeps 200 Start calls in flight on 10 connections, and prints the error names after every 10,000 replies."""

import collections

import dbus
import dbus.mainloop.glib
from gi.repository import GLib

NAME = "org.proviso.Tasks1"
error_counts = collections.Counter()


def send_request(bus: dbus.Bus) -> None:
    bus.call_async(NAME, "/org/proviso/Tasks1", NAME, "Start", "s", ["admin"], None, lambda error: handle_error(bus, error))


def handle_error(bus: dbus.Bus, error: dbus.DBusException) -> None:
    error_counts[error.get_dbus_name()] += 1
    if error_counts.total() % 10000 == 0:
        print("round", error_counts.total() // 10000, *error_counts, flush=True)
    send_request(bus)


dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)
for connection in [dbus.SystemBus(private=True) for _ in range(10)] * 20:
    send_request(connection)
GLib.MainLoop().run()
