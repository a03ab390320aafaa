"""Runs a program as on a kernel without Landlock: a seccomp filter fails the call that every use of it begins with."""

import errno
import os
import struct
import sys

from git_bob.sandbox.landlock.confine import install_filter, landlock_abi, prctl

NO_NEW_PRIVS, CREATE_RULESET = 38, 444
LOAD, IF_EQUAL, RETURN, FAIL, ALLOW = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000

if sys.platform == "linux" and landlock_abi():
    steps = [(LOAD, 0, 0, 0), (IF_EQUAL, 0, 1, CREATE_RULESET), (RETURN, 0, 0, FAIL | errno.ENOSYS)]
    prctl(NO_NEW_PRIVS, 1)
    install_filter(b"".join(struct.pack("HBBI", *step) for step in (*steps, (RETURN, 0, 0, ALLOW))))
os.execv(sys.argv[1], sys.argv[1:])
