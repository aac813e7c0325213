"""attach_tunnel.py tun|tap: attaches a background process to the device vpn0, so that it has a carrier."""

import fcntl
import os
import signal
import struct
import sys

TUNSETIFF = 0x400454CA
flags = {"tun": 0x1001, "tap": 0x1002}[sys.argv[1]]
fcntl.ioctl(os.open("/dev/net/tun", os.O_RDWR), TUNSETIFF, struct.pack("16sH", b"vpn0", flags))
if os.fork() == 0:
    signal.pause()
