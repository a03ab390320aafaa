"""What set-up and large trees cost: beside the first release, and beside doing the same by hand."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import SLOW_SUITE, measure, repository, uv

from support.git import git
from support.harness import FIX, ROOT, SOLVE, TEST
from support.model import call, finish
from support.packages import python_with_only_pytest

RELEASE = "560a471"
REPEATS = 3
# The first release proves nothing without `verify`.
DONE = finish(verify="python3 -m pytest -q test_gcd.py")
WITH_A_TEST = (FIX, call("write_file", path="test_gcd.py", content=TEST), DONE, DONE)
OLD_TEST = "from gcd import gcd\n\n\ndef test_zero():\n    assert gcd(5, 0) == 5\n"
REQUIREMENTS = "numpy\nscipy\npytest\n"
# The job's way to the package index.
PASSED_ON = ("PIP_INDEX_URL", "PIP_CERT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


def install_release(folder):
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    uv("sync", "--frozen", "--no-dev", "--compile-bytecode", "--project", folder)
    return folder / ".venv/bin/git-bob"


def solve(repo, program, steps, env):
    """The seconds of one job."""
    repo.model.script.clear()
    seconds = measure(repo, [program, "github-action"], "git-bob solve", steps, env).seconds
    assert steps is SOLVE or "Failed before, passes now" in repo.pull_requests[-1]["body"]
    return seconds


def fill_node_modules(checkout):
    """200 MB in 20,000 files."""
    for number in range(20_000):
        file = checkout / f"node_modules/package{number // 20}/file{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.urandom(10_000))


def side_by_side(programs, files, python=None, node_modules=False):
    """The median seconds of each program, which take turns. With a `python`, the fix has a test."""
    with repository(files) as repo:
        steps, env = SOLVE, {}
        if python:
            steps, env = WITH_A_TEST, {"PATH": f"{python}/bin{os.pathsep}{repo.env['PATH']}"}
            repo.commit({"test_zero.py": OLD_TEST, "package.json": "{}", ".gitignore": "node_modules\n"})
            git(repo.checkout, "pull", "--quiet", repo.git.path, "main")
        if node_modules:
            fill_node_modules(repo.checkout)
        rounds = [[solve(repo, program, steps, env) for program in programs] for _ in range(REPEATS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def with_install(program, folder):
    """The seconds of a job that must install its project's packages, and of that install and one run by hand."""
    files = {"requirements.txt": REQUIREMENTS, "test_slow.py": SLOW_SUITE.replace("range(250)", "range(100)")}
    for name in ("by-hand", "empty"):
        subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
    with repository(200) as repo:
        repo.commit(files)
        git(repo.checkout, "pull", "--quiet", repo.git.path, "main")
        env = {name: os.environ.get(name, "") for name in (*PASSED_ON, "HTTP_PROXY", "HTTPS_PROXY")}
        env["PATH"] = f"{folder}/empty/bin{os.pathsep}{os.defpath}"
        job = solve(repo, program, WITH_A_TEST, env)

        began = time.monotonic()
        for command in ("pip install --quiet --no-cache-dir -r requirements.txt", "pytest -q"):
            words = [folder / "by-hand/bin/python", "-m", *command.split()]
            subprocess.run(words, cwd=repo.checkout, capture_output=True, check=True)
        return job, time.monotonic() - began


def main():
    program = Path(sys.executable).with_name("git-bob")
    print("| Work | Time | Compared with | Share |\n|---|--:|--:|--:|")

    def row(work, ours, other):
        print(f"| {work} | {ours:.1f} s | {other:.1f} s | {ours / other:.2f} |", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = [program, install_release(folder / "release")]
        python = python_with_only_pytest(folder / "python")
        row("A fix whose packages must be installed", *with_install(program, folder))
        row("10,000 files, a fix with a pytest test", *side_by_side(programs, 10_000, python))
        row("The same with 200 MB of `node_modules`", *side_by_side(programs, 10_000, python, node_modules=True))
        row("100,000 files, no checks", *side_by_side(programs, 100_000))


if __name__ == "__main__":
    main()
