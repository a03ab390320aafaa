"""Who may do what in a repository on Gitea or Forgejo."""

from functools import cached_property
from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Permission
from git_bob.forges.gitea_api import Api
from git_bob.forges.gitea_json import WORKFLOW_ACCOUNTS
from git_bob.forges.rest import Json

_PERMISSIONS: dict[str, Permission] = {"owner": "admin", "admin": "admin", "write": "write", "read": "read"}
_WRITING = ("write", "admin", "owner")
_DOING = "look up a permission"


class Access:
    """Asks about each account once."""

    def __init__(self, api: Api, owner: str) -> None:
        self.api, self.owner = api, owner
        self._known: dict[str, Permission] = {}
        self._may_ask = True

    def permission(self, login: str) -> Permission:
        """What an account may do. Without an administrator's token, a reader is not told from a stranger."""
        if login not in self._known:
            self._known[login] = self._look_up(login)
        return self._known[login]

    def role(self, login: str) -> str:
        """An author's relation to the repository. Whoever cannot be looked up is an outsider."""
        if login in WORKFLOW_ACCOUNTS:
            return "bot"
        try:
            return "collaborator" if self.permission(login) in ("admin", "write") else "outsider"
        except ForgeError as error:
            if error.status not in (401, 403):
                raise
            return "outsider"

    def _look_up(self, login: str) -> Permission:
        told = self._ask(login)
        if told in ("admin", "write") or login not in self._assignable:
            return told or "none"
        # What a team grants is missing from the forge's answer, so those who can be assigned need a closer look.
        if self._teams is None:
            return "admin" if login.lower() == self.owner.lower() else "write"
        writing = [team for team in self._teams if (team["units_map"] or {}).get("repo.code") in _WRITING]
        # Only through a team can somebody be assigned who may not write.
        if len(writing) == len(self._teams):
            return "write"
        members = [self._members(team["id"]) for team in writing if not (told and team["permission"] == "owner")]
        if any(login in logins for logins in members if logins):
            return "write"
        if told and None not in members:
            return told
        raise ForgeError(
            f"The forge does not tell the bot whether {login} is in a team that may write. Add the bot's account to "
            "those teams, let it administer this repository, and give its token the scope `read:organization`.",
            403,
        )

    def _ask(self, login: str) -> Permission | None:
        """The forge's own answer, which only an administrator of the repository gets."""
        if self._may_ask:
            try:
                found = self.api.find(_DOING, f"collaborators/{quote(login, safe='')}/permission")
                return _PERMISSIONS.get(found["permission"], "none") if found else "none"
            except ForgeError as error:
                if error.status != 403:
                    raise
                self._may_ask = False
        return None

    @cached_property
    def _assignable(self) -> set[str]:
        return {user["login"] for user in self.api.get(_DOING, "assignees")}

    @cached_property
    def _teams(self) -> list[Json] | None:
        """None in a person's repository."""
        try:
            return self.api.pages(_DOING, "teams")
        except ForgeError as error:
            if error.status != 405:
                raise
            return None

    def _members(self, team: int) -> set[str] | None:
        """None where the bot may not see them."""
        try:
            return {user["login"] for user in self.api.pages(_DOING, f"/teams/{team}/members")}
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            return None
