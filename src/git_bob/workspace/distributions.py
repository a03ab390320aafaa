"""Building a Python package in the sandbox."""

import re
import shutil
import zipfile
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.markdown import fenced
from git_bob.core.text import clip, paragraphs, printable
from git_bob.workspace.prepare import SETUP_SECONDS, begin
from git_bob.workspace.workspace import Workspace

# With a source distribution first, and the wheel from that, as `python -m build` does it.
_BUILD = """
python3 -I -c "import build.env" 2>/dev/null || pip install --quiet build || exit
python3 -I -m build --outdir "$TMPDIR/dist"
"""
_VERSION_FROM_GIT = re.compile(
    r"setuptools.scm|hatch.vcs|versioneer|versioningit|dynamic.versioning|git.versioning|\"scm\""
)


def build(workspace: Workspace) -> list[Path]:
    """The wheel and the source distribution, copied out of the sandbox's reach. The build has the network."""
    if workspace.no_sandbox:
        raise BobError(workspace.no_sandbox)
    if not {"pyproject.toml", "setup.py"}.intersection(workspace.tree.paths):
        raise BobError("There is nothing to build: the repository has no `pyproject.toml` or `setup.py` at its root.")
    tree = workspace.tree
    if empty := [path for path in tree.submodules if not workspace.is_mounted(path)]:
        raise BobError(
            f"Nothing was built: the submodule `{empty[0]}` is missing. Check it out with `submodules: true`."
        )
    project = workspace.project(workspace.commit)
    if _VERSION_FROM_GIT.search("".join(map(project.text, ("pyproject.toml", "setup.py", "setup.cfg")))):
        workspace.store.fetch_all_of(workspace.commit)
    begin(workspace)
    ran = workspace.run_in(workspace.setup_spec(tree), _BUILD, SETUP_SECONDS)
    made = [*(workspace.tree.tmp / "dist").glob("*.whl"), *(workspace.tree.tmp / "dist").glob("*.tar.gz")]
    # A link could make twine upload a file from outside the sandbox.
    files = sorted(file for file in made if file.resolve() == file and file.is_file())
    if not ran.passed or not any(file.suffix == ".whl" for file in files):
        output = fenced(clip(printable(ran.output), 5000), "text")
        raise BobError(paragraphs("The build failed, so nothing was uploaded:", output))
    for wheel in (file for file in files if file.suffix == ".whl"):
        _refuse_pointers(wheel)
    target = workspace.job.scratch / "dist"
    target.mkdir()
    return [Path(shutil.copy(file, target)) for file in files]


def _refuse_pointers(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            if member.file_size < 200 and archive.read(member).startswith(b"version https://git-lfs"):
                raise BobError(
                    f"Nothing was uploaded: `{member.filename}` is only a Git LFS pointer. Check out with `lfs: true`."
                )
