"""On a system without a sandbox, the person at the terminal allows each command."""

import pytest

from git_bob.core.settings import SandboxSettings
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.spec import CommandSpec
from git_bob.sandbox.unconfined import DECLINED


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_each_command_needs_its_own_yes(tmp_path, system):
    questions, answers = [], iter(["Y", "", "no"])

    def person(question):
        questions.append(question)
        return next(answers)

    box = sandbox.choose(SandboxSettings(), tmp_path, tmp_path, person, system=system)
    ran = [sandbox.run(box, f"touch {name}.txt", CommandSpec(tmp_path, tmp_path), 60) for name in "abc"]
    assert [question.splitlines()[0] for question in questions] == ["touch a.txt", "touch b.txt", "touch c.txt"]
    assert [path.name for path in tmp_path.glob("*.txt")] == ["a.txt"]
    assert (ran[1].passed, ran[1].output.strip()) == (False, DECLINED)


def test_without_a_terminal_there_is_no_way_to_run(tmp_path):
    assert "no terminal" in sandbox.choose(SandboxSettings(), tmp_path, tmp_path, system="darwin")


def test_kind_none_asks_nothing(tmp_path):
    box = sandbox.choose(SandboxSettings(kind="none"), tmp_path, tmp_path, pytest.fail, system="darwin")
    assert sandbox.run(box, "true", CommandSpec(tmp_path, tmp_path), 60).passed
