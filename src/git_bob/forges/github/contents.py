"""Files, branches and commits through GitHub's API, for the toolkit, which has no clone."""

import base64
import hashlib
from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import ThreadId
from git_bob.forges.github.api import READ_CONTENTS, READ_PULLS, WRITE_CONTENTS
from git_bob.forges.github.client import Client
from git_bob.forges.github.reader import GitHubReader, search_terms


class Contents:
    """The contents of one repository. Each write is one commit."""

    def __init__(self, client: Client) -> None:
        self._api = client.api
        self._reader = GitHubReader(client)

    def branches(self) -> list[str]:
        """The names of all branches."""
        branches = self._api.pages("list the branches", "branches", needs=READ_CONTENTS)
        return [branch["name"] for branch in branches]

    def tip(self, branch: str) -> str:
        """A branch's commit."""
        ref = self._api.get(f"show `{branch}`", f"git/ref/heads/{quote(branch)}", needs=READ_CONTENTS)
        return str(ref["object"]["sha"])

    def paths(self, tree: str, prefix: str = "") -> list[str]:
        """Every file of a commit or tree. GitHub cuts a very long list short, and it is then read folder by folder."""
        listing = self._api.get("list the files", f"git/trees/{tree}", needs=READ_CONTENTS, recursive=1)
        if not listing["truncated"]:
            return [prefix + item["path"] for item in listing["tree"] if item["type"] != "tree"]
        paths: list[str] = []
        for item in self._api.get("list the files", f"git/trees/{tree}", needs=READ_CONTENTS)["tree"]:
            path = prefix + item["path"]
            if item["type"] == "tree":
                paths += self.paths(item["sha"], f"{path}/")
            else:
                paths.append(path)
        return paths

    def search(self, words: str) -> list[str]:
        """The files of the default branch that hold some words."""
        terms = search_terms(self._api.repository, words)
        found = self._api.get("search the code", "/search/code", needs=READ_CONTENTS, q=terms)
        return [item["path"] for item in found["items"]]

    def commits_of(self, pull: ThreadId) -> list[tuple[str, str]]:
        """The id and the message of each commit of a pull request."""
        commits = self._api.pages("list the commits", f"pulls/{pull.number}/commits", needs=READ_PULLS)
        return [(item["sha"], item["commit"]["message"]) for item in commits]

    def files_of(self, pull: ThreadId) -> list[tuple[str, str]]:
        """The path and the status of each file that a pull request changes."""
        files = self._api.pages("list the files", f"pulls/{pull.number}/files", needs=READ_PULLS)
        return [(item["filename"], item["status"]) for item in files]

    def change(self, branch: str, path: str, old: bytes | None, new: bytes | None, message: str) -> None:
        """Create, replace or delete a file. GitHub refuses if the file is no longer `old`."""
        fields = {"message": message, "branch": branch}
        if old is not None:
            fields["sha"] = _blob_id(old)
        if new is None:
            method = "DELETE"
        else:
            method = "PUT"
            fields["content"] = base64.b64encode(new).decode()

        def applied() -> bool | None:
            if self._reader.file(branch, path) == new:
                return True
            return None

        try:
            self._api.write(
                f"change `{path}`", method, f"contents/{quote(path)}", fields, applied, needs=WRITE_CONTENTS
            )
        except ForgeError as error:
            if error.status != 409:
                raise
            raise ForgeError(f"{error} Somebody may have changed it meanwhile: read it again.", 409) from error


def _blob_id(data: bytes) -> str:
    """The id that git gives a file's content."""
    header = f"blob {len(data)}\0".encode()
    return hashlib.sha1(header + data, usedforsecurity=False).hexdigest()
