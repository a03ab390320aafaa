"""git for the tests' own use."""

import os
import subprocess
import tempfile
from pathlib import Path

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Tester" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tester@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def git_bytes(folder, *arguments, stdin=b"", env=None):
    command = ["git", "-c", "core.quotePath=false", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=ENVIRONMENT | (env or {}))
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def git(folder, *arguments, **options):
    return os.fsdecode(git_bytes(folder, *arguments, **options)).strip()


class Executable(str):
    """A file's content, with the mode 755."""


class Link(str):
    """A symbolic link's target."""


class Submodule(str):
    """A submodule's commit."""


class Bare:
    """A bare repository."""

    def __init__(self, path, branch="main"):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", f"--initial-branch={branch}")

    def git(self, *arguments, **options):
        return git(self.path, *arguments, **options)

    def tip(self, ref):
        ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        rows = (row.split() for row in self.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines())
        return dict(rows).get(ref)

    @property
    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def commit(self, ref, files, message="Change", parent=None, made=None):
        """Commit on top of a ref, or of `parent`. A content of None deletes the file. `made` is a Unix time."""
        when = f"{made} +0000" if made else "now"
        ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        parent = self.git("rev-parse", parent) if parent else self.tip(ref)
        stream = [f"commit {ref}\ncommitter Tester <tester@example.invalid> {when}\n".encode(), _data(message.encode())]
        stream += [f"from {parent}\n".encode()] if parent else []
        for path, content in files.items():
            name = b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'
            if content is None:
                stream.append(b"D " + name + b"\n")
            elif isinstance(content, Submodule):
                stream.append(f"M 160000 {content} ".encode() + name + b"\n")
            else:
                mode = {Executable: b"100755", Link: b"120000"}.get(type(content), b"100644")
                data = content.encode() if isinstance(content, str) else content
                stream += [b"M " + mode + b" inline " + name + b"\n", _data(data)]
        self.git(
            "fast-import", "--quiet", "--force", f"--date-format={'raw' if made else 'now'}", stdin=b"".join(stream)
        )
        return self.tip(ref)

    def merge(self, branch, head, how):
        """Bring a commit into a branch: with a `merge` commit, as a `squash`, or by `fast-forward`."""
        commit = head
        if how != "fast-forward":
            parents = ["-p", branch, "-p", head] if how == "merge" else ["-p", branch]
            commit = self.git("commit-tree", self.git("merge-tree", "--write-tree", branch, head), *parents, "-m", how)
        self.git("update-ref", f"refs/heads/{branch}", commit)
        return commit

    def read(self, ref, path):
        return git_bytes(self.path, "cat-file", "blob", f"{ref}:{path}")

    def paths(self, ref):
        return self.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0")[:-1]

    def changed(self, old, new):
        return self.git("diff", "--name-only", "--no-renames", "-z", f"{old}...{new}").split("\0")[:-1]

    def make_tree(self, base, rows):
        """A tree from a base and rows of (mode, blob, path)."""
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", base or "--empty", env=env)
            listing = "".join(f"{mode} {blob}\t{path}\0" for mode, blob, path in rows)
            self.git("update-index", "-z", "--index-info", stdin=listing.encode(), env=env)
            return self.git("write-tree", env=env)

    def store(self, data):
        return self.git("hash-object", "-w", "--stdin", stdin=data)

    def is_ancestor(self, old, new):
        return not self.git("rev-list", old, f"^{new}")


def _data(content):
    return b"data %d\n" % len(content) + content + b"\n"
