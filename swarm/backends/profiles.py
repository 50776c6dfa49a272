"""Saved backends, in `backends.json`, and the choice of one for a command."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from swarm.core.config import Config
from swarm.core.errors import UsageError, suggest
from swarm.core.events import Emit, Notice
from swarm.core.files import read_user_text, write_atomic
from swarm.core.paths import config_dir
from swarm.core.profile import Profile
from swarm.core.schema import Data, validate

EMBEDDED = "embedded"
_ADDRESS = re.compile(r"https?://.+|(localhost|[\d.]{7,15}|[\w.-]+:\d+|\[[\da-f:]+\](:\d+)?)(/.*)?", re.IGNORECASE)


class Saved(Data):
    version: Literal[1] = 1
    last_used: str | None = None
    profiles: dict[str, Profile] = {}


class Choice(NamedTuple):
    profile: Profile
    words: str
    name: str | None = None  # if it is a saved one


def profiles_path() -> Path:
    return config_dir() / "backends.json"


def load_profiles() -> dict[str, Profile]:
    return _read().profiles


def last_used() -> str | None:
    return _read().last_used


def find_profile(name: str) -> tuple[str, Profile]:
    """A saved profile and its name as saved, which may differ in letter case."""
    profiles = load_profiles()
    if saved := _match(name, profiles):
        return saved, profiles[saved]
    raise UsageError(f"There is no saved backend {name!r}.", suggest(name, profiles))


def save_profile(name: str, profile: Profile) -> None:
    """Replaces a profile of that name."""
    if remedy := name_problem(name):
        raise UsageError(f"{name!r} cannot be a backend's name.", remedy)
    refuse_secrets(profile, f"The backend {name!r}")
    with _locked() as saved:
        profiles = saved.profiles | {_match(name, saved.profiles) or name: profile}
        _write(saved.model_copy(update={"profiles": profiles}))


def remove_profile(name: str) -> None:
    with _locked() as saved:
        name, _ = find_profile(name)
        others = {other: profile for other, profile in saved.profiles.items() if other != name}
        for other, profile in others.items():
            if name in (*profile.members, *profile.routes.values(), profile.fallback):
                raise UsageError(f"The backend {other!r} uses {name!r}.", f"Change or remove {other!r} first.")
        _write(Saved(last_used=saved.last_used if saved.last_used in others else None, profiles=others))


def name_problem(name: str) -> str | None:
    if re.fullmatch(r"\w[\w.-]{0,39}", name) and not name.lower().endswith(".gguf"):
        return None
    return "Use up to 40 letters, digits, dots, hyphens and underscores, starting with a letter or digit."


def variable_problem(name: str) -> str | None:
    """Keys have hyphens or a long unbroken run of characters; the names of variables have neither."""
    if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and max(map(len, name.split("_"))) < 20:
        return None
    return "Put the key in an environment variable, and give that variable's name, such as OPENROUTER_API_KEY."


def refuse_secrets(profile: Profile, source: str) -> None:
    """The errors never repeat the value, since it may be a key."""
    if profile.key_env and (remedy := variable_problem(profile.key_env)):
        raise UsageError(f"{source} has what looks like a key in place of a variable's name.", remedy)
    if re.search(r"^(\w+://)?[^/@]*@|[?&][\w-]{0,20}(key|token)=", profile.url or "", re.IGNORECASE):
        raise UsageError(f"{source} has a password or key in its URL.", "Name a variable that holds it: --key-env.")
    secret_variable = any(name.upper().endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")) for name in profile.env)
    if secret_variable or any(flag.split("=")[0] in ("--api-key", "--hf-token", "-hft") for flag in profile.flags):
        remedy = "Leave it out: swarm makes the server's own key, and passes your environment on to it."
        raise UsageError(f"{source} has a key among its flags or variables.", remedy)


def user_path(text: str) -> Path:
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111  (Path's own raises on an unknown user)


def summary(profile: Profile) -> str:
    """One line: the kind, and whichever of model, file, address and members it has."""
    parts = [profile.type, profile.model, profile.gguf, profile.url, " + ".join(profile.members)]
    return ", ".join(filter(None, parts))


def usual_backend(config: Config) -> Choice | None:
    """What is used when none is named, as far as that can be told without looking for servers."""
    saved = _read()
    name = saved.last_used if saved.last_used in saved.profiles else None
    if not name and config.backend and len(saved.profiles) != 1:
        refuse_secrets(config.backend, "[backend] in config.toml")
        return Choice(config.backend, f"the backend in config.toml ({summary(config.backend)})")
    name = name or next(iter(saved.profiles), None)
    return _saved_choice(name, saved.profiles[name]) if name else None


def describe_backend(given: str | None, config: Config) -> str:
    """What `choose_backend` would take. Touches no network and changes nothing."""
    choice = _named(given) if given else usual_backend(config)
    return choice.words if choice else "a server found on this machine, or else the embedded engine"


async def find_backend(given: str | None, config: Config) -> Choice:
    return _named(given) if given else usual_backend(config) or await _at_hand()


async def choose_backend(given: str | None, config: Config, emit: Emit) -> Profile:
    """Finds the backend, says which it is, and remembers a saved one as the last used."""
    choice = await find_backend(given, config)
    if choice.name and choice.name != last_used():
        with suppress(UsageError), _locked() as saved:  # a read-only config folder must not stop a run
            _write(saved.model_copy(update={"last_used": choice.name}))
    emit(Notice(text=f"Using {choice.words}."))
    return choice.profile


def _named(given: str) -> Choice:
    given = given.strip()
    is_address = _ADDRESS.fullmatch(given)
    profiles = {} if "://" in given else load_profiles()
    if name := _match(given, profiles):
        return _saved_choice(name, profiles[name])
    if given.lower() == EMBEDDED:
        return Choice(Profile(type="embedded"), "the embedded engine")
    if given.lower().endswith(".gguf") and "://" not in given:
        path = user_path(given)
        if not os.path.isfile(path):  # noqa: PTH113  (Path's own raises on a name that is too long)
            raise UsageError(f"There is no model file {path}.", "Check the path.")
        return Choice(Profile(type="embedded", gguf=str(path)), f"the embedded engine with {path}")
    if is_address:
        profile = Profile(type="custom", url=given)
        refuse_secrets(profile, "--backend")
        return Choice(profile, f"the server at {given}")
    remedy = f"{suggest(given, [*profiles, EMBEDDED])} A URL or the path of a .gguf file works too."
    raise UsageError(f"There is no backend {given!r}.", remedy)


async def _at_hand() -> Choice:
    from swarm.backends.discovery import discover

    if found := await discover():
        return Choice(found[0].profile(), f"{found[0].title}, found on this machine")
    return Choice(Profile(type="embedded"), "the embedded engine, since no backend is saved and no server is running")


def _saved_choice(name: str, profile: Profile) -> Choice:
    return Choice(profile, f"the backend {name!r} ({summary(profile)})", name)


def _match(name: str, profiles: dict[str, Profile]) -> str | None:
    return name if name in profiles else next((saved for saved in profiles if saved.lower() == name.lower()), None)


def _read() -> Saved:
    path = profiles_path()
    if not path.exists():
        return Saved()
    try:
        data = json.loads(read_user_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is damaged: {error}.", "Correct it, or move it away to start afresh.") from None
    if isinstance(data, dict) and isinstance(data.get("version"), int) and data["version"] > 1:
        raise UsageError(f"{path} was written by a newer swarm.", "Upgrade swarm, or move the file away.")
    saved = validate(Saved, data, path)
    for name, profile in saved.profiles.items():
        refuse_secrets(profile, f"{path}: the backend {name!r}")
    return saved


@contextmanager
def _locked() -> Iterator[Saved]:
    """The file's content, which no other process changes during the block."""
    from filelock import FileLock

    try:
        with FileLock(profiles_path().with_suffix(".lock"), timeout=10):
            yield _read()
    except OSError as error:
        problem = f"Cannot write {profiles_path()}: {error.strerror or 'another swarm holds its lock'}."
        raise UsageError(problem, "Check the folder's permissions and free space, then try again.") from None


def _write(saved: Saved) -> None:
    data = {"version": saved.version} | saved.model_dump(exclude_defaults=True)
    write_atomic(profiles_path(), json.dumps(data, indent=2).encode() + b"\n", mode=0o600)
