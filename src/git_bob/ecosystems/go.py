"""Go."""

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside


class Go(Ecosystem):
    """Projects with a `go.mod`."""

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("go.mod"))

    def install(self, project: Project, setup: Setup) -> None:
        for folder in project.folders_with("go.mod"):
            if "require" in project.text(folder, "go.mod"):
                setup.run(inside(folder, "go mod download"))

    def test(self, project: Project) -> list[str]:
        return [inside(folder, "go test ./...") for folder in project.folders_with("go.mod")]
