"""Which formatters and linters a project uses."""

import re
from dataclasses import dataclass

from git_bob.ecosystems.project import Project, table

PRE_COMMIT_FILE = ".pre-commit-config.yaml"
# The files that set these programs up.
CONFIGURATION = re.compile(
    r"(?:^|/)(?:\.pre-commit-config\.yaml|pyproject\.toml|\.?ruff\.toml|setup\.cfg|tox\.ini|\.flake8|\.isort\.cfg"
    r"|\.editorconfig|package\.json|\.prettier[^/]*|prettier\.config\.\w+|\.?rustfmt\.toml|\.clang-format)$"
)

_PYTHON = (".py", ".pyi")
_RUFF = "ruff {} --no-cache --force-exclude --quiet"
_AUTOMATION = r"^\.(?:github|gitea|forgejo)/workflows/|^(?:\.gitlab-ci\.yml|Makefile|[Jj]ustfile|tox\.ini|noxfile\.py)$"


@dataclass(frozen=True)
class Linter:
    """A program that mends files, complains of them, or both. Its shell commands get the files as `"$@"`.

    Without `suffixes` it takes any file. `package` brings it from PyPI. With one of the `codes`, it has done its work.
    """

    name: str
    fix: str = ""
    check: str = ""
    suffixes: tuple[str, ...] = ("",)
    package: str = ""
    codes: tuple[int, ...] = (0,)


def configured(commands: list[str]) -> list[Linter]:
    """The commands of the setting `format`."""
    return [Linter(command, fix=command) for command in commands]


def usual_linters(project: Project) -> list[Linter]:
    """The programs that a project's files ask for, apart from pre-commit."""
    linters = _python(project)
    if _uses_prettier(project):
        command = 'PATH="$PWD/node_modules/.bin:$PATH" prettier --write --ignore-unknown --log-level warn "$@"'
        linters.append(Linter("prettier", fix=command))
    if project.folders_with("go.mod"):
        linters.append(Linter("gofmt", fix='gofmt -w "$@"', suffixes=(".go",)))
    for folder in project.folders_with("Cargo.toml")[:1]:
        linters.append(Linter("rustfmt", fix=f'rustfmt --edition {_edition(project, folder)} "$@"', suffixes=(".rs",)))
    return linters


def _python(project: Project) -> list[Linter]:
    tools = table(project.data("pyproject.toml"), "tool")
    hooks = project.text(PRE_COMMIT_FILE)
    uses_black = "black" in tools or re.search(r"id: *black(?:-jupyter)?(?![\w-])", hooks) is not None
    has_ruff_file = project.has("ruff.toml") or project.has(".ruff.toml")
    linters = []
    if "ruff" in tools or has_ruff_file or "ruff-pre-commit" in hooks:
        package = _pinned(project, "ruff")
        fix = _RUFF.format("check --fix-only") + ' "$@"'
        check = _RUFF.format("check --no-fix") + ' "$@"'
        linters.append(Linter("ruff check", fix, check, _PYTHON, package, codes=(0, 1)))
        if not uses_black and "yapf" not in tools and not _only_lints(project):
            linters.append(Linter("ruff format", _RUFF.format("format") + ' "$@"', suffixes=_PYTHON, package=package))
    if uses_black:
        linters.append(Linter("black", 'black --quiet "$@"', suffixes=_PYTHON, package=_pinned(project, "black")))
    return linters


def _only_lints(project: Project) -> bool:
    """Whether the project's automation runs ruff, and never lets it format."""
    paths = [PRE_COMMIT_FILE, *project.matching(_AUTOMATION)]
    text = "\n".join(map(project.text, paths))
    has_format_settings = "ruff.format]" in project.text("pyproject.toml") or "[format]" in project.text("ruff.toml")
    runs_ruff = re.search(r"\bruff\b", text) is not None
    return runs_ruff and not has_format_settings and not re.search(r"ruff[ -]format|args: *\W?format", text)


def _pinned(project: Project, package: str) -> str:
    """A package with the version that a hook, a lock file or a requirement names. Versions format differently."""
    patterns = {
        PRE_COMMIT_FILE: rf"repo: *\S*/{package}(?:-pre-commit(?:-mirror)?)?(?:\.git)?\s+rev: *\W?v?(\d+\.[\d.]+)",
        "uv.lock": rf'name = "{package}"\s+version = "([\d.]+)"',
        "poetry.lock": rf'name = "{package}"\s+version = "([\d.]+)"',
    }
    for name in ("pyproject.toml", "requirements-dev.txt", "requirements.txt"):
        patterns[name] = rf"(?<![\w-]){package} *== *(\d[\d.]*\d)(?![\w.*])"
    for name, pattern in patterns.items():
        found = re.search(pattern, project.text(name))
        if found:
            return f"{package}=={found[1]}"
    return package


def _uses_prettier(project: Project) -> bool:
    manifest = project.data("package.json")
    if "prettier" in manifest or "prettier" in table(manifest, "devDependencies"):
        return True
    return bool(project.matching(r"^(?:\.prettierrc[^/]*|prettier\.config\.\w+)$", "prettier"))


def _edition(project: Project, folder: str) -> str:
    manifest = project.data(folder, "Cargo.toml")
    for section in (table(manifest, "package"), table(manifest, "workspace", "package")):
        if re.fullmatch(r"\d{4}", str(section.get("edition"))):
            return str(section["edition"])
    return "2015" if "package" in manifest else "2021"
