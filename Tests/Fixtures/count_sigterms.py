#!/usr/bin/python3
"""Counts SIGTERMs until none arrives for 2 s, and writes the count to the file "sigterm-count"."""

import signal

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
open("started", "w")
signal.sigwait([signal.SIGTERM])
count = 1
while signal.sigtimedwait([signal.SIGTERM], 2):
    count += 1
print(count, file=open("sigterm-count", "w"))
