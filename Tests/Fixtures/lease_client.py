"""Acquires the gate in its arguments, prints each loss, and releases its lease when stdin becomes readable."""

import sys

from gi.repository import Gio, GLib

NAME = "org.proviso.Proviso1"


def release_lease(*_) -> bool:
    service.Release("(u)", lease)
    print("released")
    return False


service = Gio.DBusProxy.new_for_bus_sync(Gio.BusType.SESSION, 0, None, NAME, "/org/proviso/Proviso1", NAME)
service.connect("g-signal", lambda _proxy, _sender, _name, values: print("lost:", values[1]))
verdict, _, lease = service.Acquire("(as)", sys.argv[1:])
print(verdict)
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_IN, release_lease)
GLib.MainLoop().run()
