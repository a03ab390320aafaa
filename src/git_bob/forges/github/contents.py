"""Single files and branches through GitHub's API, for callers that have no clone."""

import base64
import hashlib
from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.forges.github import GitHub


class Contents:
    """Each write is one commit."""

    def __init__(self, forge: GitHub) -> None:
        self.forge, self.api = forge, forge.api

    def branches(self) -> list[str]:
        """The names of all branches."""
        return [branch["name"] for branch in self.api.pages("list the branches|contents: read", "branches")]

    def tip(self, branch: str) -> str:
        """A branch's commit."""
        return str(self.api.get(f"show `{branch}`|contents: read", f"git/ref/heads/{quote(branch)}")["object"]["sha"])

    def paths(self, tree: str, prefix: str = "") -> list[str]:
        """Every file of a commit or tree. GitHub cuts a very long list short, and it is then read folder by folder."""
        listing = self.api.get("list the files|contents: read", f"git/trees/{tree}", recursive=1)
        if not listing["truncated"]:
            return [prefix + item["path"] for item in listing["tree"] if item["type"] != "tree"]
        found: list[str] = []
        for item in self.api.get("list the files|contents: read", f"git/trees/{tree}")["tree"]:
            name = prefix + item["path"]
            found += self.paths(item["sha"], f"{name}/") if item["type"] == "tree" else [name]
        return found

    def change(self, branch: str, path: str, old: bytes | None, new: bytes | None, message: str) -> None:
        """Create, replace or delete a file. GitHub refuses if the file is no longer `old`."""
        fields = {"message": message, "branch": branch}
        if old is not None:
            fields["sha"] = hashlib.sha1(b"blob %d\0" % len(old) + old, usedforsecurity=False).hexdigest()
        if new is not None:
            fields["content"] = base64.b64encode(new).decode()
        verb, doing = "DELETE" if new is None else "PUT", f"change `{path}`|contents: write"
        try:
            self.api.write(
                doing, verb, f"contents/{quote(path)}", fields, lambda: self.forge.file(branch, path) == new or None
            )
        except ForgeError as error:
            if error.status != 409:
                raise
            raise ForgeError(f"{error} Somebody may have changed it meanwhile: read it again.", 409) from error
