"""The `.git` that commands see."""

from pathlib import Path

from git_bob.git.store import Store

RECENT_COMMITS = 50


def write_history(store: Store, commit: str, target: Path, whole: bool) -> None:
    """Make a git directory that holds a commit's recent history and nothing else: no remote, no other branch."""
    target.mkdir(parents=True)
    object_format = "sha256" if len(commit) == 64 else "sha1"
    in_target = {"GIT_DIR": str(target)}
    store.git("init", "--quiet", "--template=", f"--object-format={object_format}", variables=in_target)
    store.git("config", "core.bare", "false", variables=in_target)

    parents = _parents(store, commit, whole)
    tags = store.git("for-each-ref", "--merged", commit, "--format=%(objectname) %(refname)", "refs/tags")
    (target / "packed-refs").write_bytes(tags)
    tag_objects = [row.split()[0].decode() for row in tags.splitlines()]
    names = "\n".join([*parents, *tag_objects]).encode()
    objects = store.git("rev-list", "--objects", "--no-walk", "--no-object-names", "--stdin", stdin=names)
    store.git("pack-objects", "--quiet", "--window=0", str(target / "objects/pack/pack"), stdin=objects)

    # git must be told which commits lack their parents.
    kept = set(parents)
    shallow = {name for name in kept if not kept.issuperset(parents[name])}
    shallow |= kept & store.boundary
    if shallow:
        (target / "shallow").write_text("".join(f"{name}\n" for name in shallow))
    (target / "HEAD").write_text("ref: refs/heads/work\n")
    (target / "refs/heads/work").write_text(f"{commit}\n")


def _parents(store: Store, tip: str, whole: bool) -> dict[str, list[str]]:
    """The recent commits up to `tip`, or all of them, each with its parents."""
    max_count = -1 if whole else RECENT_COMMITS
    parents = {}
    for row in store.line("rev-list", "--parents", f"--max-count={max_count}", tip).split("\n"):
        commit, *its_parents = row.split()
        parents[commit] = its_parents
    return parents
