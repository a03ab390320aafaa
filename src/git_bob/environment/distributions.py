"""Building a Python package in the sandbox."""

import re
import shutil
import zipfile
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.markdown import fenced
from git_bob.core.text import clip, paragraphs, printable
from git_bob.environment.preparer import Preparer
from git_bob.environment.shell import Shell
from git_bob.environment.shell_site import SETUP_SECONDS

# With a source distribution first, and the wheel from that, as `python -m build` does it.
_BUILD = """
python3 -I -c "import build.env" 2>/dev/null || pip install --quiet build || exit
python3 -I -m build --outdir "$TMPDIR/dist"
"""
_VERSION_FROM_GIT = re.compile(
    r"setuptools.scm|hatch.vcs|versioneer|versioningit|dynamic.versioning|git.versioning|\"scm\""
)


def build(shell: Shell, preparer: Preparer) -> list[Path]:
    """Build the wheel and the source distribution, with the network, and copy them out of the sandbox's reach."""
    tree = shell.tree
    _refuse_unbuildable(shell)
    project = preparer.site.project(tree.source)
    if _VERSION_FROM_GIT.search("".join(map(project.text, ("pyproject.toml", "setup.py", "setup.cfg")))):
        shell.repository.store.fetch_all_of(tree.source)
    preparer.begin_python()
    result = shell.run_with(shell.setup_spec(tree), _BUILD, SETUP_SECONDS)

    made = [*tree.tmp.glob("dist/*.whl"), *tree.tmp.glob("dist/*.tar.gz")]
    # A link could make twine upload a file from outside the sandbox.
    files = sorted(file for file in made if file.resolve() == file and file.is_file())
    wheels = [file for file in files if file.suffix == ".whl"]
    if not result.passed or not wheels:
        output = fenced(clip(printable(result.output), 5000), "text")
        raise BobError(paragraphs("The build failed, so nothing was uploaded:", output))
    for wheel in wheels:
        _refuse_pointers(wheel)
    target = shell.repository.scratch / "dist"
    target.mkdir()
    return [Path(shutil.copy(file, target)) for file in files]


def _refuse_unbuildable(shell: Shell) -> None:
    if shell.confinement.obstacle:
        raise BobError(shell.confinement.obstacle)
    if not {"pyproject.toml", "setup.py"}.intersection(shell.tree.paths):
        raise BobError("There is nothing to build: the repository has no `pyproject.toml` or `setup.py` at its root.")
    for path in shell.tree.submodules:
        if not shell.is_mounted(path):
            raise BobError(
                f"Nothing was built: the submodule `{path}` is missing. Check it out with `submodules: true`."
            )


def _refuse_pointers(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            if member.file_size < 200 and archive.read(member).startswith(b"version https://git-lfs"):
                raise BobError(
                    f"Nothing was uploaded: `{member.filename}` is only a Git LFS pointer. Check out with `lfs: true`."
                )
