"""The Landlock sandbox by itself: as on the oldest kernel that it takes and on this one, and on odd file systems."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.inside import kernel
from git_bob.sandbox.landlock.confine import SCOPE_ABI, TCP_ABI, UNIX_ABI, landlock_abi
from git_bob.sandbox.landlock.launcher import Landlock
from git_bob.sandbox.spec import CommandSpec
from git_bob.sandbox.unconfined import Unconfined

pytestmark = pytest.mark.landlock
on_each_kernel = pytest.mark.parametrize("oldest", [True, False], ids=["oldest", "this"])


class Stage:
    def __init__(self, checkout, scratch, oldest=False):
        self.checkout, self.tree = checkout, scratch / "tree"
        files = [checkout / ".git/config", checkout / "web/vendor/a", self.tree / "old", self.tree / "dir/kept"]
        for path in (*files, scratch / "tmp/x", scratch / "git/HEAD"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(path.name)
        self.before = self.listing()
        self.box = Landlock(TCP_ABI if oldest else landlock_abi(), checkout, scratch)
        self.spec = CommandSpec(self.tree, scratch / "tmp", {Path("web/vendor"): checkout / "web/vendor"})

    def listing(self):
        paths = (self.checkout, *self.checkout.rglob("*"))
        return {path: (path.stat().st_mode, path.stat().st_uid, path.is_file() and path.read_text()) for path in paths}

    def run(self, command, seconds=60, **spec):
        return sandbox.run(self.box, command, replace(self.spec, **spec), seconds)

    def python(self, code, **spec):
        return self.run(shlex.join([sys.executable, "-c", f"from socket import *; {code}"]), **spec)


@pytest.fixture(autouse=True)
def in_ci(monkeypatch):
    monkeypatch.setenv("GITLAB_CI", "true")


@pytest.fixture
def oldest():
    return False


@pytest.fixture
def stage(tmp_path, oldest):
    return Stage(tmp_path / "checkout", tmp_path / "scratch", oldest)


@on_each_kernel
def test_no_socket_outside_is_reached(stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server("named", family=socket.AF_UNIX),
        socket.create_server(abstract := f"\0git-bob-test-{os.getpid()}", family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        internet = [
            f"socket().connect({tcp.getsockname()})",
            f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        ]
        local = ["socket(AF_UNIX).connect('../named')", f"socket(AF_UNIX).connect({abstract!r})"]
        for code in (*internet, *local, f"socket().sendto(b'x', MSG_FASTOPEN, {tcp.getsockname()})"):
            output = stage.python(code).output
            assert "PermissionError" in output or "unreachable" in output
        assert [stage.python(code, network=True).passed for code in (*internet, *local)] == [True, True, False, False]
    assert ("five TCP ports" in stage.box.caveat) == (stage.box.abi < UNIX_ABI)


@on_each_kernel
def test_a_command_can_neither_read_nor_end_its_supervisor(stage):
    assert stage.run(stage.box.self_test()).passed
    ran = stage.run("cat /proc/$PPID/environ $TMPDIR/../git/HEAD; kill -9 $PPID; chmod u+s old; sleep 9 & kill $!")
    assert (ran.code, ran.output.count("Permission denied"), ran.output.count("not permitted")) == (0, 2, 2)
    assert ("signal this user's" in stage.box.caveat) == (stage.box.abi < SCOPE_ABI)


@on_each_kernel
def test_a_lasting_command_cannot_kill_what_starts_later(stage):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as later:
        assert "not permitted" in stage.run(f"kill -9 {later.pid}", lasting=True).output
    assert later.returncode == 0


def test_the_self_test_notices_a_command_that_is_not_confined(stage):
    assert "is open" in sandbox.run(Unconfined(), stage.box.self_test(), stage.spec, 60).output


@pytest.mark.parametrize("oldest", [True])
def test_a_kernel_runs_on_the_ports_that_are_kept_for_it(stage):
    (notebook := stage.spec.tmp / "n.json").write_text(json.dumps(new_notebook(cells=[new_code_cell("6 * 7")])))
    program = Path(kernel.__file__).read_text()
    ran = stage.run(shlex.join(["exec", sys.executable, "-I", "-c", program, "notebook", "a.ipynb", str(notebook)]))
    assert ran.passed, ran.output
    assert json.loads(notebook.read_text())["cells"][0]["outputs"][0]["data"] == {"text/plain": ["42"]}


def test_too_old_a_landlock_is_not_used(tmp_path):
    assert "(version 3) is too old" in Landlock(3, tmp_path, tmp_path).obstacle()


def changes_reach_the_tree_only(stage):
    ran = stage.run(
        "pwd; cat web/vendor/a; echo x >web/vendor/a; cat web/vendor/../../.git/config; rm old; echo >dir/new"
    )
    assert ran.output.startswith(f"{stage.checkout}\na")
    assert ran.output.count("Permission denied") == 2
    assert sorted(path.name for path in stage.tree.rglob("*")) == ["dir", "kept", "new", "web"]
    assert stage.listing() == stage.before
    assert not list(stage.checkout.parent.glob(".git-bob-*"))


def test_the_checkout_comes_back_from_another_file_system(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        changes_reach_the_tree_only(Stage(tmp_path / "checkout", Path(scratch)))


@pytest.mark.sandbox
def test_a_checkout_that_is_a_mount_point_comes_back(tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    test = f"changes_reach_the_tree_only(Stage(Path({str(checkout)!r}), Path({str(tmp_path / 'scratch')!r})))"
    command = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--tmpfs", checkout, sys.executable, "-c"]
    done = subprocess.run([*command, f"from {Path(__file__).stem} import *; {test}"], cwd=Path(__file__).parent)
    assert done.returncode == 0


def test_a_checkout_of_another_user_comes_back(stage):
    if os.geteuid():
        pytest.skip("needs root")
    os.chown(stage.checkout, 1001, 1001)
    stage.before = stage.listing()
    changes_reach_the_tree_only(stage)


def test_the_checkout_comes_back_after_a_timeout_and_nothing_survives(stage):
    ran = stage.run("setsid sleep 100 & echo $!; chmod 0 .; sleep 100", seconds=2)
    assert ran.code is None
    assert not Path("/proc", ran.output.strip()).exists()
    assert stage.listing() == stage.before


def test_the_checkout_comes_back_if_the_supervisor_is_killed(stage):
    launch = stage.box.launch("touch new; echo ready; exec sleep 100", stage.spec)
    with subprocess.Popen(launch.argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as supervisor:
        supervisor.stdin.write(b"\n")
        assert supervisor.stdout.readline() == b"ready\n"
        supervisor.send_signal(signal.SIGKILL)
    launch.afterwards()
    assert (stage.listing(), (stage.tree / "new").exists()) == (stage.before, True)


def test_a_link_left_by_a_command_does_not_lead_the_supervisor_outside(stage, tmp_path):
    (outside := tmp_path / "outside/vendor").mkdir(parents=True)
    assert stage.run(f"rm -r web; ln -s {outside.parent} web").passed
    assert stage.run("cat web/vendor/a").output == "a"
    assert (outside.is_dir(), outside.is_symlink()) == (True, False)
