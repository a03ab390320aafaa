"""Conda environments."""

import os
import re
import shlex
from pathlib import Path

from git_bob.core.environ import env
from git_bob.ecosystems import pixi
from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, strings

# In the order of preference.
_FILES = (
    r"^(?:(?:ci|\.ci|conda|devtools/conda-envs)/)?(?:(?:test|dev)s?[-_]env(?:ironment)?|environment[-_](?:test|dev)s?)",
    r"^(?:(?:ci|\.ci|conda)/)?environment",
)
_FOR_THE_MANUAL = re.compile(r"(?i)(?:^|[-_])docs?(?:$|[-_])")


class Conda(Ecosystem):
    """Projects with an `environment.yml`, or with a manifest of Pixi."""

    def recognise(self, project: Project) -> bool:
        return bool(environment_file(project) or pixi.conda_packages(project))

    def provide(self, project: Project, setup: Setup) -> None:
        """Use the environment of that name, if an earlier step has made it without activating it."""
        prefix = _made_earlier(project)
        if prefix:
            _activate(prefix, setup)

    def install(self, project: Project, setup: Setup) -> None:
        if _made_earlier(project) or _is_active():
            return
        file = environment_file(project)
        program = _program(setup)
        if not program:
            named = f"`{file}`" if file else "Pixi's manifest"
            setup.note(f"{named} needs micromamba or conda, and neither is on `PATH`. Install one in an earlier step.")
            return
        prefix = setup.folder / "conda"
        # Not `--quiet`: micromamba would then fail without a word.
        if file:
            command = [program, "env", "create", "--yes", "--prefix", str(prefix), "--file", file]
        else:
            channels = [f"--channel={channel}" for channel in pixi.channels(project)]
            command = [program, "create", "--yes", "--prefix", str(prefix), "--override-channels", *channels]
            command += pixi.conda_packages(project)
        if setup.run(f"{_package_cache(setup)} {shlex.join(command)}"):
            _activate(prefix, setup)


def environment_file(project: Project) -> str:
    """The file that describes the environment for the tests, or nothing."""
    for pattern in _FILES:
        for path in project.matching(rf"{pattern}\.ya?ml$", ".y"):
            described = project.data(path)
            if described.get("dependencies") and not _FOR_THE_MANUAL.search(str(described.get("name"))):
                return path
    return ""


def pip_requirements(project: Project) -> list[str]:
    """The file's packages that may exist under the same name on PyPI, and those of its `pip` section."""
    file = environment_file(project)
    items = project.data(file).get("dependencies") if file else pixi.conda_packages(project)
    if not isinstance(items, list):
        return []
    names = [re.split(r"[^\w.-]", item.rpartition("::")[2].strip())[0] for item in strings(items)]
    found = [name for name in names if name not in ("python", "pip")]
    for section in items:
        if isinstance(section, dict):
            found += strings(section.get("pip"))
    return found


def create_from_conda_forge(prefix: Path, package: str, setup: Setup) -> bool:
    """Install one package into a new environment. False if that fails, or the machine has no conda."""
    program = _program(setup)
    if not program:
        return False
    create = [program, "create", "--quiet", "--yes", "--prefix", str(prefix)]
    create += ["--override-channels", "--channel", "conda-forge", package]
    return setup.run(f"{_package_cache(setup)} {shlex.join(create)}", optional=True)


def _program(setup: Setup) -> str:
    """The quickest of the programs that make conda environments, or nothing."""
    return next(filter(setup.has, ("micromamba", "mamba", "conda")), "")


def _package_cache(setup: Setup) -> str:
    """Shell text that keeps downloads beside the environment, so that they are linked and not copied."""
    folder = shlex.quote(str(setup.folder / "conda-packages"))
    return f"CONDA_PKGS_DIRS={folder} MAMBA_ROOT_PREFIX={folder}"


def _is_active() -> bool:
    """Whether the person or the workflow has chosen an environment. Conda's own `base` is active by default."""
    return bool(env("CONDA_PREFIX")) and env("CONDA_DEFAULT_ENV") != "base"


def _made_earlier(project: Project) -> Path | None:
    name = project.data(environment_file(project)).get("name")
    if _is_active() or not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        return None
    for root in filter(None, (env("MAMBA_ROOT_PREFIX"), env("CONDA"))):
        prefix = Path(root, "envs", name)
        if (prefix / "conda-meta").is_dir():
            return prefix
    return None


def _activate(prefix: Path, setup: Setup) -> None:
    setup.add_to_path(prefix / "bin")
    setup.set_variable("CONDA_PREFIX", str(prefix))
    if os.path.lexists(prefix / "bin/python3"):
        setup.use_python(str(prefix / "bin/python3"))
