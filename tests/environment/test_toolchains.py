"""The interpreter, the conda environment, and an ecosystem from a plugin."""

import io
import json
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from support.harness import SOLVE
from support.model import call, say
from support.packages import install, make_wheel

pytestmark = pytest.mark.sandbox

PLUGIN = """
from git_bob.ecosystems import Build, Ecosystem

class Recipes(Ecosystem):
    def recognise(self, project):
        return project.has("recipe")

    def install(self, project, setup):
        setup.run("echo oven >tools")

    def build(self, project, setup):
        return [Build("cat tools gcd.py >cake")]

    def test(self, project):
        return ["cat tools gcd.py | cmp - cake"]
"""


def output(repo, command, **options):
    return repo.comment("git-bob comment", call("run", command=command), say("Done."), **options).results[0]


def test_the_python_that_a_project_asks_for_is_used(repo):
    root = Path(sys.base_prefix).parent.parent
    others = [path.parts[-3] for path in root.glob("versions/3.1[0-9].*/bin/python3")]
    wanted = {version.rpartition(".")[0] for version in others} - {"{}.{}".format(*sys.version_info)}
    if not wanted:
        pytest.skip("needs pyenv with a second version of Python")
    repo.commit({".python-version": max(wanted)})
    assert output(repo, "python3 -V", env={"PYENV_ROOT": str(root)}).startswith(f"Python {max(wanted)}.")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize(("engines", "is_switched"), [("^16.2", True), (">=16", False)])
def test_the_node_that_a_project_asks_for_is_used(repo, engines, is_switched):
    node = repo.folder / "tools/node/16.20.2/x64/bin/node"
    node.parent.mkdir(parents=True)
    node.write_text("#!/bin/sh\necho the stand-in for Node 16\n")
    node.chmod(0o755)
    repo.commit({"package.json": json.dumps({"engines": {"node": engines}, "scripts": {"test": "true"}})})
    said = output(repo, "node --version", env={"RUNNER_TOOL_CACHE": str(repo.folder / "tools")})
    assert said.startswith("the stand-in for Node 16") == is_switched


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_a_conda_environment_is_made_from_its_file(repo):
    channel = repo.folder / "channel"
    (channel / "noarch").mkdir(parents=True)
    about = {"name": "greeter", "version": "1", "build": "0", "build_number": 0, "depends": [], "noarch": "generic"}
    files = {
        "bin/greet": "#!/bin/sh\necho from conda\n",
        "info/index.json": json.dumps(about),
        "info/files": "bin/greet\n",
    }
    with tarfile.open(channel / "noarch/greeter-1-0.tar.bz2", "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    (channel / "noarch/repodata.json").write_text(json.dumps({"packages": {"greeter-1-0.tar.bz2": about}}))
    environment = f"channels: [{channel.as_uri()}, nodefaults]\ndependencies: [greeter]\n"
    repo.commit({"environment.yml": environment, ".git-bob.yml": f"sandbox: {{mounts: [{channel}]}}"})
    assert output(repo, "greet") == "from conda\n[Exit code 0.]"


def test_a_plugin_adds_an_ecosystem_and_a_broken_one_breaks_nothing(repo, tmp_path):
    points = "[git_bob.ecosystems]\nrecipes = recipes:Recipes\nbroken = absent:Nothing\n"
    wheel = make_wheel(tmp_path / "plugin", "recipes", {"recipes.py": PLUGIN}, entry_points=points)
    repo.commit({"recipe": ""})
    run = repo.solve(*SOLVE, env={"PYTHONPATH": install(tmp_path / "site", wheel)})
    assert "cmp - cake` | ✅ passed | ✅ passed |" in repo.pull["body"]
    assert "The plugin `broken` (recipes 1.0) cannot be loaded" in run.log


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 'cat recipe'", "`cat recipe` exits with 0"),
        ("raise KeyError('oven')", "The plugin `recipes` (recipes 1.0) failed: `KeyError: 'oven'`."),
    ],
    ids=["one command in place of a list", "an error"],
)
def test_the_slips_of_a_plugins_ecosystem(repo, tmp_path, body, said):
    source = (
        "from git_bob.ecosystems import Ecosystem\n"
        "class Recipes(Ecosystem):\n"
        "    def recognise(self, project): return True\n"
        f"    def test(self, project): {body}\n"
    )
    points = "[git_bob.ecosystems]\nrecipes = recipes:Recipes\n"
    wheel = make_wheel(tmp_path / "plugin", "recipes", {"recipes.py": source}, entry_points=points)
    repo.commit({"recipe": ""})
    pull = repo.pull_request({"recipe": "flour\n"})
    repo.comment("git-bob prove", on=pull, env={"PYTHONPATH": install(tmp_path / "site", wheel)})
    assert said in repo.posts[0]
