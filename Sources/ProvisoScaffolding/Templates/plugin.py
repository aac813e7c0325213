#!/usr/bin/env python3
"""A condition for Proviso. The argument is sys.argv[1], and an option KEY is in $PROVISO_OPTION_KEY.

The first line of stdout is the reason. Exit with 0 for satisfied, 75 for unmet and 77 for refused.
An uncaught exception makes the verdict unknown.
"""

import ctypes
import os
import sys
from pathlib import Path


def check_directory(directory: Path) -> int:
    if directory.is_dir():
        print(f"{directory} is a directory")
        return 0
    print(f"{directory} is not a directory")
    return 75


def watch_directory(directory: Path) -> None:
    """The manifest's watch command. Prints a line once inotify is set up, and each time the verdict may change."""
    libc = ctypes.CDLL(None)
    inotify_fd = libc.inotify_init()
    event_mask = 0x3C0  # IN_MOVED_FROM | IN_MOVED_TO | IN_CREATE | IN_DELETE
    previous_state = None
    while True:
        for parent in reversed(directory.parents):
            libc.inotify_add_watch(inotify_fd, bytes(parent), event_mask)
        if (state := directory.is_dir()) != previous_state:
            print(state, flush=True)
        previous_state = state
        os.read(inotify_fd, 65536)


if __name__ == "__main__":
    handler = watch_directory if sys.argv[2:] == ["watch"] else check_directory
    sys.exit(handler(Path(sys.argv[1]).absolute()))
