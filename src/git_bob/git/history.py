"""The `.git` that commands see."""

from pathlib import Path

from git_bob.git.store import Store

RECENT_COMMITS = 50


def write_history(store: Store, commit: str, target: Path, whole: bool) -> None:
    """Make a git directory that holds a commit's recent history and nothing else: no remote, no other branch."""
    target.mkdir(parents=True)
    kind = "sha256" if len(commit) == 64 else "sha1"
    store.git("init", "--quiet", "--template=", f"--object-format={kind}", variables={"GIT_DIR": str(target)})
    store.git("config", "core.bare", "false", variables={"GIT_DIR": str(target)})
    listing = store.line("rev-list", "--parents", f"--max-count={-1 if whole else RECENT_COMMITS}", commit)
    rows = [row.split() for row in listing.split("\n")]
    kept = {row[0] for row in rows}
    cut = {row[0] for row in rows if not kept.issuperset(row[1:])} | (kept & store.boundary)
    tags = store.git("for-each-ref", "--merged", commit, "--format=%(objectname) %(refname)", "refs/tags")
    (target / "packed-refs").write_bytes(tags)
    names = "\n".join([*kept, *(row.split()[0].decode() for row in tags.splitlines())]).encode()
    objects = store.git("rev-list", "--objects", "--no-walk", "--no-object-names", "--stdin", stdin=names)
    store.git("pack-objects", "--quiet", "--window=0", str(target / "objects/pack/pack"), stdin=objects)
    if cut:
        (target / "shallow").write_text("".join(f"{name}\n" for name in cut))
    (target / "HEAD").write_text("ref: refs/heads/work\n")
    (target / "refs/heads/work").write_text(f"{commit}\n")
