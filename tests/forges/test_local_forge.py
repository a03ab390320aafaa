"""A repository on this machine, as a forge."""

import pytest

from git_bob.core.errors import ForgeError
from git_bob.core.marker import Marker
from git_bob.core.threads import ThreadId
from git_bob.forges.local import open_local

THREAD = ThreadId(1)


def test_a_local_repository_has_no_threads(tmp_path):
    reader = open_local(tmp_path).reader
    assert reader.remote().url == str(tmp_path)
    assert reader.comments(THREAD) == reader.issues("all") == []
    with pytest.raises(ForgeError, match="`issue` is not available") as missing:
        reader.issue(THREAD)
    assert missing.value.status == 404


@pytest.mark.parametrize(
    ("state", "quiet", "printed"), [("done", False, "\nText\n"), ("working", False, ""), ("done", True, "")]
)
def test_only_finished_posts_are_printed(state, quiet, printed, tmp_path, capsys):
    post = open_local(tmp_path, quiet).writer.comment(THREAD, f"Text\n{Marker(1, 'local', state).line()}")
    assert post.id is None
    assert capsys.readouterr().out == printed
