"""fake_service.py --system|--session NAME: owns NAME, daemonizes, and replies to every call with int32 7."""

import os
import sys

ready_reader, ready_writer = os.pipe()
if os.fork():
    os.close(ready_writer)
    sys.exit(not os.read(ready_reader, 1))

import dbus  # noqa: E402
import dbus.lowlevel  # noqa: E402
import dbus.mainloop.glib  # noqa: E402
from gi.repository import GLib  # noqa: E402


def reply_to_call(connection: dbus.Bus, message: dbus.lowlevel.Message) -> None:
    if isinstance(message, dbus.lowlevel.MethodCallMessage):
        reply = dbus.lowlevel.MethodReturnMessage(message)
        reply.append(7, signature="i")
        connection.send_message(reply)


dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)
bus = dbus.SystemBus() if sys.argv[1] == "--system" else dbus.SessionBus()
bus.add_message_filter(reply_to_call)
bus.request_name(sys.argv[2])
os.write(ready_writer, b"!")
GLib.MainLoop().run()
