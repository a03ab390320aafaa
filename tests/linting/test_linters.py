"""The repository's own formatters and linters, on the model's change and in a review."""

import pytest

from support.git import Bare, Executable
from support.harness import SOLVE
from support.model import call, finish

pytestmark = pytest.mark.sandbox

RUFF = {"ruff.toml": '[lint]\nselect = ["F", "I"]\n', ".git-bob.yml": "setup: []\nchecks: []\n"}
LEGACY = "old=[1,\n  2]\nunknown_before\nvalue=1\n"
UGLY = call("edit_file", path="legacy.py", old="value=1", new="value={'a':1}")


def write(path, content):
    return call("write_file", path=path, content=content)


@pytest.mark.quick
def test_ruff_formats_only_what_the_change_touched(repo):
    repo.commit(RUFF | {"legacy.py": LEGACY, "untouched.py": "x=1\n"})
    repo.solve(UGLY + write("-new.py", "import sys\nimport os\nprint( os,sys )\n"), finish())
    assert repo.delivered("legacy.py").decode() == LEGACY.replace("value=1", 'value = {"a": 1}')
    assert repo.delivered("-new.py") == b"import os\nimport sys\n\nprint(os, sys)\n"
    assert repo.changed == ["-new.py", "legacy.py"]
    assert "Formatted with the project's own tools: `-new.py`, `legacy.py`" in repo.pull["body"]


def test_an_import_moves_in_a_clean_file_and_is_never_lost_in_another(repo):
    repo.commit(RUFF | {"clean.py": "import os\n\nprint(os)\n", "odd.py": "import re\nimport os\n\nprint( os, re )\n"})
    edits = [
        call("run", command=f"sed -i '1i import sys' {name} && echo 'print(sys)' >>{name}")
        for name in ("clean.py", "odd.py")
    ]
    repo.solve(*edits, finish(), finish())
    assert repo.delivered("clean.py") == b"import os\nimport sys\n\nprint(os)\nprint(sys)\n"
    odd = repo.delivered("odd.py").decode()
    assert (sorted(odd.split("\n")[:3]), "print( os, re )" in odd) == (["import os", "import re", "import sys"], True)


def test_the_model_hears_once_what_the_linter_says_of_its_lines(repo):
    repo.commit(RUFF | {"legacy.py": LEGACY})
    run = repo.solve(call("edit_file", path="legacy.py", old="value=1", new="value = missing"), finish(), finish())
    assert ("legacy.py:4: F821" in run.results[-1], "unknown_before" in run.results[-1]) == (True, False)
    assert "The project's linters still object" in repo.pull["body"]


def test_a_branch_cannot_choose_its_own_rules(repo):
    repo.commit(RUFF)
    pull = repo.pull_request({"ruff.toml": '[format]\nquote-style = "single"\n'})
    repo.solve(write("new.py", "x='a'\n"), finish(), on=pull)
    assert repo.git.read("feature", "new.py") == b'x = "a"\n'


@pytest.mark.parametrize("command", ["ruff format", 'ruff format "$@"'])
def test_the_setting_names_the_formatter(repo, command):
    repo.commit({".git-bob.yml": f"format: [{command}]", "legacy.py": LEGACY, "untouched.py": "x=1\n"})
    repo.solve(UGLY, finish())
    assert (repo.changed, repo.delivered("legacy.py")[:7]) == (["legacy.py"], b"old=[1,")
    assert b'value = {"a": 1}' in repo.delivered("legacy.py")


def test_a_formatter_that_cannot_run_is_named_and_costs_nothing(repo):
    repo.configure("format: [no-such-formatter]")
    repo.solve(*SOLVE)
    assert repo.changed == ["gcd.py"]
    assert "`no-such-formatter` could not run" in repo.pull["body"]


def test_a_link_that_a_formatter_leaves_is_not_followed(repo):
    private = repo.folder / "private.txt"
    private.write_text("private")
    repo.configure(f"format: [ln -sf {private} gcd.py]")
    repo.solve(*SOLVE)
    assert (repo.delivered("gcd.py")[:7], private.read_text()) == (b"def gcd", "private")


def test_pre_commit_hooks_are_installed_with_the_network_and_run_without(repo, refusal):
    hooks = Bare(repo.github.folder / "octo/hooks.git")
    listing = "- {id: trim, name: trim, entry: trim.sh, language: script}\n"
    commit = hooks.commit(
        "main", {".pre-commit-hooks.yaml": listing, "trim.sh": Executable('#!/bin/sh\nsed -i "s/ *$//" "$@"\n')}
    )
    repo.github.public = True
    config = f"""
repos:
  - {{repo: "{repo.github.url}/octo/hooks.git", rev: "{commit}", hooks: [{{id: trim}}]}}
  - repo: local
    hooks:
      - {{id: no-todo, name: no-todo, entry: TODO, language: pygrep}}
      - {{id: no-logs, name: no-logs, entry: Logs are not committed, language: fail, files: '[.]log$'}}
      - {{id: absent, name: absent, entry: no-such-linter, language: system}}
"""
    repo.commit({".pre-commit-config.yaml": config, "notes.txt": "TODO old  \n\nend\n"})
    edit = call("edit_file", path="notes.txt", old="end", new="TODO new  \nend")
    run = repo.solve(edit + write("a.log", "x\n"), finish(), finish())
    assert repo.delivered("notes.txt") == b"TODO old  \n\nTODO new\nend\n"
    assert "changed:\nnotes.txt:3: TODO new\nhook no-logs: Logs are not committed" in run.results[-1]
    assert "`absent` could not run" in repo.pull["body"]


def test_where_hooks_do_not_install_ruff_still_runs(repo):
    config = f"repos: [{{repo: '{repo.github.url}/octo/gone.git', rev: v1, hooks: [{{id: ruff-format}}]}}]"
    repo.commit(RUFF | {".pre-commit-config.yaml": config})
    repo.solve(write("new.py", "x=1\n"), finish())
    assert repo.delivered("new.py") == b"x = 1\n"
    assert "`pre-commit` could not run" in repo.pull["body"]


@pytest.mark.real
def test_gofmt(repo, cache):
    repo.env["PATH"] += f":{cache}/runners/bin"
    repo.commit({"go.mod": "module widgets\n", ".git-bob.yml": RUFF[".git-bob.yml"]})
    repo.solve(write("a.go", "package a\n\nvar x=1\n"), finish())
    assert repo.delivered("a.go") == b"package a\n\nvar x = 1\n"


def test_a_review_is_told_what_the_linter_says_of_the_changed_lines(repo):
    repo.commit(RUFF | {"legacy.py": LEGACY})
    pull = repo.pull_request({"legacy.py": LEGACY.replace("value=1", "value=missing")})
    briefing = repo.comment("git-bob review", finish(), on=pull).model[0].prompts[0]
    assert (briefing.count("F821"), "legacy.py:4: F821" in briefing) == (1, True)
