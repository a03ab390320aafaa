"""The hook keeps pytest out of folders without tests, and must lose none."""

import json
import re
import subprocess
import sys

import pytest

from git_bob.checks.runners.install import START, install_hooks

TEST = "def test_it():\n    pass\n"
DOCTEST = '"""\n>>> 1\n1\n\n"""\n'
COLLECTOR = """
import pytest

class Item(pytest.Item):
    def runtest(self):
        pass

class File(pytest.File):
    def collect(self):
        yield Item.from_parent(self, name="it")

def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".yml":
        return File.from_parent(parent, path=file_path)
"""
SPY = """
def pytest_collectstart(collector):
    print("entered", collector.name)
"""


def run(tmp_path, files, arguments=""):
    root, tmp = tmp_path / "root", tmp_path / "tmp"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            (root / path).symlink_to(text[2:])
        else:
            (root / path).write_text(text)
    install_hooks(tmp, None, skips_linters=False)
    command = f"{START}{json.dumps(sys.executable)} -m pytest {arguments}"
    env = {"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp)}
    return subprocess.run(["bash", "-c", command], cwd=root, env=env, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"a/b/c/test_it.py": TEST}, ""),
        ({"a/b/check_it.py": TEST, "pytest.ini": "[pytest]\npython_files = check_*.py"}, ""),
        ({"a/b/it.py": TEST, "pytest.ini": "[pytest]\npython_files = b/*.py"}, ""),
        ({"a/b/it.py": TEST}, "a/b/it.py"),
        ({"a/b/it.py": DOCTEST}, "--doctest-modules"),
        ({"a/b/test_it.txt": DOCTEST}, ""),
        ({"a/b/it.md": DOCTEST}, "--doctest-glob='*.md'"),
        ({"a/b/test_it.py": TEST}, "-p no:doctest"),
        ({"a/b/it.yml": "", "conftest.py": COLLECTOR}, ""),
        ({"a/b/c/it.yml": "", "a/b/conftest.py": COLLECTOR}, ""),
        ({".kept/test_it.py": TEST, "a/b/link": "->../../.kept"}, ""),
    ],
)
def test_every_test_is_found(tmp_path, files, arguments):
    assert "1 passed" in run(tmp_path, files, arguments)


def test_a_folder_without_tests_is_not_entered(tmp_path):
    files = {"conftest.py": SPY, "tests/test_it.py": TEST, "data/images/one.png": "", "lib/module.py": ""}
    entered = re.findall(r"entered (\w+)", run(tmp_path, files, "-s"))
    assert "tests" in entered
    assert not {"data", "lib"} & set(entered)
