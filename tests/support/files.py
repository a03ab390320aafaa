"""Trees for table tests."""

from dataclasses import dataclass, field


@dataclass
class Files:
    """A stand-in for the files of a git tree."""

    texts: dict
    submodules: list = field(default_factory=list)

    @property
    def paths(self):
        return frozenset([*self.texts, *self.submodules])

    def text(self, path):
        return self.texts.get(path, "")

    def named(self, name):
        return [path for path in self.texts if path.rpartition("/")[2] == name]

    def containing(self, text):
        return [path for path in self.texts if text in self.texts[path]]

    def is_submodule(self, path):
        return path in self.submodules
