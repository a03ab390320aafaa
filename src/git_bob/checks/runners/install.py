"""Putting the hooks, and the selection of tests, where a command's test runners find them."""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from git_bob.checks.results import Case
from git_bob.checks.runners import gradle
from git_bob.ecosystems import linters

# Comes before the command.
START = '. "$TMPDIR/git-bob/start.sh"; '
# More names than this could make a command line too long, and all tests run instead.
MAX_NAMES = 500

_HOOKS = Path(__file__).parent / "hooks"
_SHIMMED = ("python", "python3", "pytest", "coverage", "node", "go", "cargo", "ctest", "julia")


def install_hooks(tmp: Path, selection: Collection[Case] | None, skips_linters: bool) -> Path:
    """Fill a command's temporary folder, and give the hooks' folder in it. Without a selection, all tests run."""
    folder = tmp / "git-bob"
    for name, pattern in (("python", "[a-z]*.py"), ("node", "*.cjs"), ("gradle", "*.gradle"), ("julia", "*.jl")):
        (folder / name).mkdir(parents=True)
        for file in _HOOKS.glob(pattern):
            shutil.copyfile(file, folder / name / file.name)
    _register_pytest_plugin(folder / "python")
    for program in _SHIMMED:
        shim = folder / "shims" / program / program
        shim.parent.mkdir(parents=True)
        shutil.copyfile(_HOOKS / "shim.sh", shim)
        shim.chmod(0o755)
    (folder / "results").mkdir()
    if selection is not None:
        for kind, text in _selections(selection).items():
            (folder / f"selection.{kind}").write_text(text, encoding="utf-8", errors="replace")
        if skips_linters:
            (folder / "selection.linters").write_text(json.dumps(sorted(linters.NODE)))
    # Last, since a results file counts only if it is newer than this one.
    shutil.copyfile(_HOOKS / "start.sh", folder / "start.sh")
    return folder


def _register_pytest_plugin(folder: Path) -> None:
    """As an entry point: `-p` would be an error in a pytest that cannot import the plugin."""
    metadata = folder / "git_bob_pytest-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: git-bob-pytest\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text("[pytest11]\ngit_bob_pytest = git_bob_pytest\n")


def _selections(cases: Collection[Case]) -> dict[str, str]:
    """The selection in the form that each runner takes. One that gets none runs all of its tests."""
    texts = {}
    if all(case.file and case.runner != "junit" for case in cases):
        texts["json"] = json.dumps([[case.file, *case.names] for case in cases])
    for runner in ("ava", "tap"):
        texts[runner] = json.dumps(sorted({case.file for case in cases if case.runner == runner}))
    if all(case.file and case.runner == "gradle" for case in cases):
        texts["gradle"] = "".join(f"{gradle.class_of(case)}\n" for case in cases)
    for kind, runner in (("go", "go"), ("cargo", "cargo"), ("ctest", "ctest"), ("node", "node:test")):
        own = [case for case in cases if case.runner == runner or case.runner.startswith(f"{runner} ")]
        if not own or len(own) > MAX_NAMES or any(case.runner != runner or not case.names for case in own):
            continue
        if kind == "cargo":
            texts[kind] = "".join(f"{case.names[0]}\n" for case in own)
        elif kind == "node":
            texts[kind] = _any_of({name for case in own for name in case.names})
        else:
            texts[kind] = _any_of({case.names[0] for case in own})
    return texts


def _any_of(names: set[str]) -> str:
    escaped = (re.sub(r"[][.*+?^${}()|\\]", r"\\\g<0>", name) for name in sorted(names))
    return f"^({'|'.join(escaped)})$"
