"""Stays outside Landlock: makes the links, starts a confined command, ends all that it started, and clears up."""

import contextlib
import json
import os
import signal
import sys
from typing import NoReturn

from git_bob.sandbox.landlock import staging
from git_bob.sandbox.landlock.confine import Rights, confine, prctl

FAILED = 125
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Plan(Rights):
    """All that one command needs. With `swap`, the arguments of a `staging.Swap`, `root` is the checkout's path."""

    root: str
    swap: list[str]
    links: dict[str, str]
    home: str
    home_links: dict[str, str]
    keep_home: bool
    environment: dict[str, str]


def main() -> NoReturn:
    """Run one command, and exit with its code. The arguments are a plan as JSON, and the command's words."""
    plan: Plan = json.loads(sys.argv[1])
    # Python itself may lie in the checkout, where the model's files are about to be: nothing more is imported.
    sys.meta_path.clear()
    # No signal may come between moving the checkout and putting it back.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    try:
        code = _supervise(plan, sys.argv[2:])
    except OSError as error:
        print(f"The sandbox failed: {error}", flush=True)
        code = FAILED
    os._exit(code)


def _supervise(plan: Plan, argv: list[str]) -> int:
    with contextlib.ExitStack() as stack:
        # The bot sends one byte once it is sure to wait for this process, whatever interrupts it.
        if not os.read(0, 1):
            return FAILED
        if plan["swap"]:
            swap = staging.Swap(*plan["swap"])
            stack.callback(swap.undo)
            swap.begin()
        os.makedirs(plan["home"], exist_ok=True)
        if not plan["keep_home"]:
            stack.callback(staging.discard, plan["home"])
        for root, links in ((plan["root"], plan["links"]), (plan["home"], plan["home_links"])):
            stack.callback(staging.unlink, root, links)
            staging.link(root, links)
        stack.callback(_end_descendants)
        child = os.fork()
        if child == 0:
            _exec_confined(plan, argv)
        return _wait(child)


def _exec_confined(plan: Plan, argv: list[str]) -> NoReturn:
    """Confine this process, and replace it with the command."""
    try:
        os.setsid()
        os.chdir(plan["root"])
        confine(plan)
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.execve(argv[0], argv, plan["environment"])
    except OSError as error:
        print(f"The sandbox failed: {error}", flush=True)
    finally:
        os._exit(FAILED)


def _wait(command: int) -> int:
    """Wait until the command ends or this process is told to. Returns the exit code, as a shell gives it."""
    while True:
        received = signal.sigwait({signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP})
        if received != signal.SIGCHLD:
            return 128 + received
        code = _reap(command)
        if code is not None:
            return code


def _reap(command: int) -> int | None:
    """Collect the children that have ended, orphans too. Returns the command's exit code if it is among them."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid == command:
            if os.WIFSIGNALED(status):
                return 128 + os.WTERMSIG(status)
            return os.WEXITSTATUS(status)


def _end_descendants() -> None:
    """Kill until no child is left.

    A survivor could swap a file for a link while the bot reads it, or write to the checkout once that is back.
    """
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, _ = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                # Their orphans become children of this process, and are found in the next round.
                _kill_children()
                signal.sigtimedwait({signal.SIGCHLD}, 0.05)


def _kill_children() -> None:
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            # After the name in brackets come the state, the parent and the process group.
            fields = file.read().rpartition(b")")[2].split()
            parent, group = map(int, fields[1:3])
            if parent != os.getpid():
                continue
            if group == os.getpgrp():
                os.kill(int(name), signal.SIGKILL)
            else:
                # The whole group at once, so that a process cannot keep ahead by forking.
                os.kill(-group, signal.SIGKILL)
