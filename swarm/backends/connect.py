"""From a profile to the clients that it describes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

from swarm.backends.api_link import ApiLink, refuse_other_providers
from swarm.backends.client import Client
from swarm.backends.http_link import HttpLink
from swarm.backends.ledger import Ledger
from swarm.backends.member import Member
from swarm.backends.profiles import load_profiles
from swarm.backends.servers import server_for
from swarm.backends.shared import Shared
from swarm.backends.wire import Link
from swarm.core.config import Config
from swarm.core.errors import UsageError, suggest
from swarm.core.events import BackendReady, Emit
from swarm.core.profile import Profile, Tier


@asynccontextmanager
async def connect(
    profile: Profile, config: Config, emit: Emit, *, project: str = "", debug: Callable[[str], None] | None = None
) -> AsyncIterator[Models]:
    with closing(Ledger()) as ledger:
        models = Models(profile, Shared(config, emit, ledger, project, debug))
        try:
            await models.default.ready()
            emit(BackendReady(model=models.default.model, window=models.default.window, slots=models.default.slots))
            yield models
        finally:
            await asyncio.shield(models.close())


class Models:
    """Clients other than the default start their servers when they are first used."""

    def __init__(self, profile: Profile, shared: Shared) -> None:
        self._profile = profile
        self._shared = shared
        self._saved = load_profiles() if profile.members or profile.routes or profile.fallback else {}
        refuse_other_providers(profile, self._saved)
        self._members: dict[str, Member] = {}
        self._clients: dict[tuple[Member, ...], Client] = {}
        self.default = self._client(profile)
        self.fallback = self._client(self._named(profile.fallback)) if profile.fallback else None
        self._routes = {key: self._client(self._named(name)) for key, name in profile.routes.items()}

    def for_role(self, role: str, tier: Tier) -> Client:
        return self._routes.get(role) or self._routes.get(tier) or self.default

    async def close(self) -> None:
        await asyncio.gather(*(member.link.close() for member in self._members.values()))

    def _named(self, name: str) -> Profile:
        """A saved profile, or else another model on the same backend."""
        if name in self._saved or self._profile.type == "pool":
            return self._saved_profile(name)
        if self._profile.type == "llama_cpp" or (self._profile.type == "embedded" and name.lower().endswith(".gguf")):
            return self._profile.model_copy(update={"gguf": name, "port": None})
        return self._profile.model_copy(update={"model": name, "gguf": None, "port": None})

    def _saved_profile(self, name: str) -> Profile:
        if name not in self._saved:
            raise UsageError(f"The pool names {name!r}, which is not a saved backend.", suggest(name, self._saved))
        return self._saved[name]

    def _client(self, profile: Profile) -> Client:
        members = tuple(dict.fromkeys(self._members_of(profile, ())))
        return self._clients.setdefault(members, Client(list(members), self._shared))

    def _members_of(self, profile: Profile, within: tuple[str, ...]) -> list[Member]:
        if profile.type != "pool":
            # However many names lead to a server, it starts once and its slots are counted once.
            key = profile.model_dump_json(exclude={"routes", "fallback"})
            if key not in self._members:
                self._members[key] = Member(self._link(profile), profile.thinking, self._shared)
            return [self._members[key]]
        if circular := [name for name in profile.members if name in within]:
            raise UsageError(f"The pool {circular[0]!r} contains itself.", "Take it out of its members.")
        return [m for name in profile.members for m in self._members_of(self._saved_profile(name), (*within, name))]

    def _link(self, profile: Profile) -> Link:
        if profile.type == "api":
            return ApiLink(profile, self._shared.emit)
        return HttpLink(profile, server_for(profile, self._shared.emit), self._shared.config.execution.context_window)
