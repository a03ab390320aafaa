"""`git-bob demo`: a small repository with a bug, and the bot at work on it."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from git_bob.cli.local import solve_in
from git_bob.core.environ import env
from git_bob.core.settings import SETTINGS_FILE, SandboxSettings
from git_bob.git import command as git
from git_bob.models.choice import first_configured
from git_bob.sandbox import choice as sandbox

TASK = "gcd(12, 18) gives 12 instead of 6. Fix it."
RECORDING = Path(__file__).parent / "data/demo.jsonl"

_FILES = {
    "gcd.py": '''\
def gcd(a, b):
    """The greatest common divisor of two whole numbers."""
    while b:
        a, b = b, a % b
        return b
    return abs(a)
''',
    "test_gcd.py": """\
import unittest

from gcd import gcd


class GcdTest(unittest.TestCase):
    def test_common_factor(self):
        self.assertEqual(gcd(12, 18), 6)

    def test_zero(self):
        self.assertEqual(gcd(7, 0), 7)
""",
    SETTINGS_FILE: "setup: []\nchecks: [python3 -m unittest]\n",
}


def run(arguments: argparse.Namespace) -> int:
    """Use the configured model, or else replay a recording."""
    folder = Path(tempfile.mkdtemp(prefix="git-bob-demo-")).resolve()
    files = dict(_FILES)
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    print(f"A repository with a wrong gcd and a failing test: {folder}\nThe task: {TASK}\n", flush=True)
    if not arguments.replay and (env("GIT_BOB_LLM_NAME") or first_configured()):
        print(
            "This calls the model that your environment names. `--replay` needs no key and costs nothing.\n", flush=True
        )
    else:
        os.environ["GIT_BOB_LLM_NAME"] = f"replay:{RECORDING}"
        print("No model is called, so this is a REPLAY: the model's replies come from a recorded transcript.")
        print("The edits, the tests and git run for real.")
        with tempfile.TemporaryDirectory() as scratch:
            found = sandbox.choose(SandboxSettings(), folder, Path(scratch))
        # Only for the recording, whose commands are known.
        if isinstance(found, str):
            files[SETTINGS_FILE] += "sandbox: {kind: none}\n"
            print(f"There is no sandbox ({found}), so the recorded commands run unconfined.")
        print(flush=True)
    _make_repository(folder, files)
    return solve_in(folder, TASK)


def _make_repository(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    environment = git.environment(config={"user.name": "git-bob demo", "user.email": "git-bob@noreply.invalid"})
    for command in (("init", "--initial-branch=main"), ("add", "."), ("commit", "--message=Add gcd")):
        git.git(*command, cwd=folder, env=environment)
