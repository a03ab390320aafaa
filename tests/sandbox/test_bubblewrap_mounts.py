"""The mounts that bubblewrap is asked for. No process is started."""

from pathlib import Path

from git_bob.sandbox.bubblewrap import Bubblewrap
from git_bob.sandbox.spec import CommandSpec


def test_the_specs_mounts_come_on_top_of_the_systems(tmp_path):
    checkout = tmp_path / "checkout"
    scratch = tmp_path / "scratch"
    spec = CommandSpec(scratch / "tree", scratch / "tmp", mounts={Path("data"): checkout / "data"})
    command_line = " ".join(Bubblewrap("bwrap", checkout, scratch).launch("true", spec).argv)
    assert "--proc /proc" in command_line
    assert "--ro-bind /usr /usr" in command_line
    assert f"--bind {spec.tmp} /tmp" in command_line
    assert f"--bind {spec.tree} {checkout} --ro-bind {checkout}/data {checkout}/data" in command_line
    assert "--share-net" not in command_line
