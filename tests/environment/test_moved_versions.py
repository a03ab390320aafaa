"""A change that moves a package's version is compared with the base as it ran on its own versions."""

import json
import shutil

import pytest

from support.harness import BUGGY, FIXED, TEST
from support.model import call, finish
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox

BASE = {
    "requirements.txt": "tinylib==1.0\n",
    "app.py": "import tinylib\n\n\ndef two():\n    return tinylib.old()\n",
    "test_app.py": "import app\n\n\ndef test_two():\n    assert app.two() == 2\n\n\ndef test_any():\n    assert app\n",
}
UPGRADE = {"requirements.txt": "tinylib==2.0\n"}
PORT = {"app.py": BASE["app.py"].replace("old", "new")}


@pytest.fixture
def tinylib(index):
    """A package whose second version gives its function another name."""
    for version, name in (("1.0", "old"), ("2.0", "new")):
        make_wheel(index.folders[0], "tinylib", {"tinylib.py": f"def {name}():\n    return 2\n"}, version)


def test_an_upgrade_that_the_model_makes_fails_for_what_it_breaks(repo, tinylib):
    repo.commit(BASE)
    run = repo.solve(call("write_file", path="requirements.txt", content="tinylib==2.0\n"), finish(), finish())
    assert run.outputs["verdict"] == "fails"
    assert "The change breaks `test_app.py::test_two`" in repo.pull["body"]
    assert "moves the version of `tinylib`" in repo.pull["body"]


def test_a_port_to_a_new_version_proves_no_fix(branch, tinylib):
    result = branch.prove(BASE, UPGRADE | PORT)
    assert (result["verdict"], result["proving"]) == ("passes", [])


def test_a_fix_beside_a_port_is_proven_by_its_own_test_alone(branch, tinylib):
    result = branch.prove(BASE | {"gcd.py": BUGGY}, UPGRADE | PORT | {"gcd.py": FIXED, "test_gcd.py": TEST})
    assert result["verdict"] == "proven"
    assert {name.partition("::")[0] for name in result["proving"]} == {"test_gcd.py"}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_an_upgrade_in_node_fails_for_what_it_breaks(branch, registry):
    registry.publish("helper", {"index.js": "exports.two = 2"})
    registry.publish("helper", {"index.js": "exports.two = 3"}, version="2.0.0")
    manifest = json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"helper": "1"}})
    tests = """require('node:test')('two', () => require('assert').equal(require('helper').two, 2))
        require('node:test')('other', () => {})"""
    result = branch.prove({"package.json": manifest, "a.test.js": tests}, {"package.json": manifest.replace("1", "2")})
    assert (result["verdict"], result["failing"]) == ("fails", ["a.test.js::two"])


def test_nothing_is_proven_if_the_old_version_cannot_be_installed(branch, tinylib):
    result = branch.prove(BASE | {"requirements.txt": "tinylib==0.5\n"}, UPGRADE | PORT)
    assert result["verdict"] == "unverified"
    assert "the old versions could not be installed" in result["lead"]


def test_an_old_version_without_a_wheel_is_installed_where_the_base_is_trusted(branch, tinylib, index):
    wheel = next(index.folders[0].rglob("tinylib-1.0*.whl"))
    backend = f"""import pathlib
def build_wheel(folder, *arguments, **options):
    pathlib.Path(folder, {wheel.name!r}).write_bytes({wheel.read_bytes()!r})
    return {wheel.name!r}
"""
    source = wheel.parent / "tinylib-1.0"
    source.mkdir()
    (source / "backend.py").write_text(backend)
    (source / "pyproject.toml").write_text('[build-system]\nrequires=[]\nbuild-backend="backend"\nbackend-path=["."]')
    shutil.make_archive(str(source), "gztar", source.parent, source.name)
    shutil.rmtree(source)
    wheel.unlink()
    result = branch.prove(BASE, UPGRADE | PORT)
    assert (result["verdict"], result["proving"]) == ("passes", [])
