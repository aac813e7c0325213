"""Mounts the FUSE share nas:/export at /mnt and exits, so that the mount has no server."""

import ctypes
import os
import sys

options = b"fd=%d,rootmode=40000,user_id=4242,group_id=4242" % os.open("/dev/fuse", os.O_RDWR)
sys.exit(ctypes.CDLL(None).mount(b"nas:/export", b"/mnt", b"fuse", 0, options))
