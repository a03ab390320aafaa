"""A command that would exhaust the machine is ended, and the work goes on. Each of these stays far below that."""

import pytest

from support.harness import FIX, FIXED
from support.model import call, finish

pytestmark = pytest.mark.usefixtures("refusal")

HOLD = "import os, time; data = b'x' * 100_000_000; {} time.sleep({})"


def run(command):
    return call("run", command=command)


def test_memory_counts_over_all_processes_and_in_files_that_live_in_memory(repo):
    repo.configure("sandbox: {memory: 250 MB}")
    holder = f'python3 -c "{HOLD.format("", 100)}"'
    orphans = f"for n in 1 2 3; do (setsid {holder} &); done; sleep 100"
    unmapped = "import os, time; os.posix_fallocate(os.memfd_create('a'), 0, 400_000_000); time.sleep(100)"
    results = repo.solve(FIX, run(orphans), run(f'python3 -c "{unmapped}"'), finish()).results
    assert all("because it used more than 0.25 GB of memory (`sandbox.memory`)" in result for result in results[1:])
    assert "A command was stopped, because it used more than 0.25 GB" in repo.pull["body"]
    assert repo.delivered("gcd.py").decode() == FIXED


def test_memory_that_forked_workers_share_counts_once(repo):
    repo.configure("sandbox: {memory: 1.2 GB}")
    workers = HOLD.format("[os.fork() for _ in range(4)];", 2)
    assert repo.solve(run(f'python3 -c "{workers}"'), finish()).results == ["[Exit code 0.]"]


def test_a_check_and_the_python_session_have_the_same_bound(repo):
    greedy = "import time; data = b'x' * 1_500_000_000; time.sleep(100)"
    repo.commit({"greedy.py": greedy, ".git-bob.yml": "sandbox: {memory: 1.2 GB}\nchecks: [python3 greedy.py]"})
    results = repo.solve(call("python", code=greedy), call("python", code="6 * 7"), FIX, finish(), finish()).results
    assert results[0].startswith("The session was stopped, because it used more than 1.2 GB")
    assert results[1] == "42"
    assert "**Not verified.** `python3 greedy.py` did not finish: it was stopped, because it used" in repo.pull["body"]


def test_too_many_processes(repo):
    results = repo.solve(run("for n in $(seq 2100); do sleep 100 & done; wait"), finish()).results
    assert "because it ran more than 2,000 processes" in results[0]


def test_the_kernels_limits_cannot_be_raised(repo):
    commands = ("ulimit -f unlimited", "ulimit -u unlimited", "ulimit -c 1", "truncate -s 5G $TMPDIR/sparse")
    results = repo.solve(*map(run, commands), finish()).results
    assert ["Operation not permitted" in result for result in results[:3]] == [True] * 3
    assert "[Exit code 153.]" in results[3]


@pytest.mark.sandbox
def test_room_is_left_on_the_disk_for_the_commit(repo):
    repo.parent = ["/usr/bin/env", "PATH=/usr/local/bin:/usr/bin:/bin", "bwrap", "--dev-bind", "/", "/"]
    repo.parent += ["--size", "100000000", "--tmpfs", repo.env["TMPDIR"], "--setenv", "PATH", repo.env["PATH"]]
    fill = "for n in $(seq 200); do head -c 1M /dev/zero >$TMPDIR/$n; sleep 0.05; done"
    assert "because it nearly filled the disk" in repo.solve(FIX, run(fill), finish()).results[1]
    assert repo.delivered("gcd.py").decode() == FIXED
