"""Go."""

import re
import shlex

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside

_REQUIRE = re.compile(r"(?ms)^require\s*\(.*?^\)|^require[ \t][^\n]*")
_MODULE = re.compile(r'(?m)^(?:require)?[ \t]*"?([a-z0-9][\w.~/-]*)"?[ \t]+(v\d[\w.+-]*)', re.ASCII)
# A module's path is an address too, so only the proxies may be asked for it. The change's own `go.sum` checks it.
_PROXIES_ONLY = (
    r"""export GOPROXY="$(go env GOPROXY | sed -E 's/(^|[,|])direct/\1off/')" GOPRIVATE=none GONOPROXY=none"""
    " GOSUMDB=off GOTOOLCHAIN=local"
)


class Go(Ecosystem):
    """Projects with a `go.mod`."""

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("go.mod"))

    def install(self, project: Project, setup: Setup) -> None:
        for folder in project.folders_with("go.mod"):
            if "require" in project.text(folder, "go.mod"):
                setup.run(inside(folder, "go mod download"))

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        """Go keeps each version of a module apart, so each side gets the one that it names."""
        if _required(new) <= _required(old) or not setup.has("go"):
            return
        cache = setup.folder / "go-modules"
        own = shlex.quote(str(cache))
        manifest = ["module needs", "go 1.17", *(f"require {module}" for module in sorted(_required(new)))]
        steps = [
            'earlier="$(go env GOMODCACHE)"',
            f'{{ [ -d {own} ] || [ ! -d "$earlier" ] || cp -a "$earlier" {own}; }}',
            f"printf '%s\\n' {shlex.join(manifest)} >go.mod",
            _PROXIES_ONLY,
            f"GOFLAGS=-mod=mod GOMODCACHE={own} go mod download",
        ]
        if setup.fetch(" && ".join(steps)):
            setup.set_variable("GOMODCACHE", str(cache))

    def test(self, project: Project) -> list[str]:
        return [inside(folder, "go test ./...") for folder in project.folders_with("go.mod")]


def _required(project: Project) -> set[str]:
    """The path and version of each module that is required, and not replaced by another."""
    found = set()
    for folder in project.folders_with("go.mod"):
        text = project.text(folder, "go.mod")
        replaced = re.findall(r"(\S+)(?:[ \t]+v\S+)?[ \t]+=>", text)
        for path, version in _MODULE.findall("\n".join(_REQUIRE.findall(text))):
            if path not in replaced:
                found.add(f"{path} {version}")
    return found
