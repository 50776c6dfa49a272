"""`swarm backends`: the saved profiles."""

import argparse
import os
import sys
from typing import Any, get_args

from swarm.backends import profiles
from swarm.cli.common import add_json, print_json
from swarm.core.errors import UsageError, suggest
from swarm.core.profile import Kind, Profile, Tier
from swarm.core.schema import validate
from swarm.core.text import printable

_FOR_ALL = {"type", "routes", "fallback"}
_ONE_MODEL = {"context_size", "thinking"}  # a pool's members each have their own
_REMOTE = _ONE_MODEL | {"url", "model", "key_env"}
_OWNED = _ONE_MODEL | {"gguf", "gpu_layers", "port", "env"}
_SETTINGS = {"embedded": _OWNED | {"model"}, "llama_cpp": _OWNED | {"binary", "flags"}, "pool": {"members"}}


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(title="actions", metavar="list|add|show|rm")

    def action(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=run)
        return sub

    add_json(action("list", _list, "list the saved backends"))
    add = action("add", _add, "save a backend; with no flags, a wizard asks")
    show = action("show", _show, "show a backend's settings")
    show.add_argument("name")
    add_json(show)
    action("rm", _remove, "remove a backend").add_argument("name")

    add.add_argument("name", nargs="?")
    add.add_argument("--type", metavar="KIND", help=", ".join(get_args(Kind)))
    add.add_argument("--url", help="the server's address")
    add.add_argument("--model", help="the server's or LiteLLM's name for it; for embedded, a Hugging Face repository")
    add.add_argument("--key-env", metavar="VARIABLE", help="the name of the variable that holds the key")
    add.add_argument("--context-size", type=int, metavar="TOKENS", help="the window to load or to keep within")
    add.add_argument("--thinking", action=argparse.BooleanOptionalAction, help="switch a model's reasoning on or off")
    add.add_argument("--gguf", metavar="FILE", help="the model, for llama_cpp and embedded")
    add.add_argument("--binary", metavar="PROGRAM", help="your llama-server, if it is not on PATH")
    add.add_argument("--gpu-layers", type=int, metavar="N", help="how many layers go on the GPU")
    add.add_argument("--port", type=int, help="the port of a server that swarm starts (default: a free one)")
    add.add_argument("--flags", help='more flags for llama-server: --flags="--threads 8"')
    add.add_argument("--env", action="append", metavar="NAME=VALUE", help="a variable for a server that swarm starts")
    add.add_argument("--member", action="append", dest="members", metavar="NAME", help="a saved backend, for a pool")
    add.add_argument("--route", action="append", dest="routes", metavar="WHO=TARGET", help="for a role or tier")
    add.add_argument("--fallback", metavar="TARGET", help="a stronger backend or model, for code that keeps failing")
    add.add_argument("--replace", action="store_true", help="replace a saved backend of the same name")


def main(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _list(args: argparse.Namespace) -> None:
    saved, last_used = profiles.load_profiles(), profiles.last_used()
    if args.json:
        print_json([_as_data(name, profile) | {"last_used": name == last_used} for name, profile in saved.items()])
    elif not saved:
        _tell("No backend is saved. Add one with `swarm backends add`.")
    else:
        width = max(map(len, saved))
        for name, profile in saved.items():
            print(printable(f"{name:{width}}  {profiles.summary(profile)}{'  (last used)' * (name == last_used)}"))


def _show(args: argparse.Namespace) -> None:
    data = _as_data(*profiles.find_profile(args.name))
    if args.json:
        print_json(data)
        return
    for key, value in data.items():
        items = [f"{name}={item}" for name, item in value.items()] if isinstance(value, dict) else value
        unset = " (not set here)" if key == "key_env" and value not in os.environ else ""
        print(printable(f"{key:14}{' '.join(items) if isinstance(items, list) else value}{unset}"))


def _remove(args: argparse.Namespace) -> None:
    profiles.remove_profile(args.name)
    _tell(f"Removed {args.name!r}.")


def _add(args: argparse.Namespace) -> None:
    name, saved = args.name, profiles.load_profiles()
    if name and (remedy := profiles.name_problem(name)):
        raise UsageError(f"{name!r} cannot be a backend's name.", remedy)
    if name and not args.replace and name.lower() in map(str.lower, saved):
        raise UsageError(f"There is a backend {name!r} already.", "Choose another name, or add --replace.")
    settings = {key: value for key in Profile.model_fields if (value := getattr(args, key)) is not None}
    if name and "type" in settings:
        profile = _from_flags(settings)
        _check_names(name, profile, saved)
    elif settings or not sys.stdin.isatty():
        raise UsageError("A name and --type are needed.", "Try: swarm backends add NAME --type custom --url URL")
    else:
        from swarm.ui.wizard.backend_form import ask_name, ask_profile
        from swarm.ui.wizard.prompts import asking

        with asking() as prompts:
            profile = ask_profile(prompts)
            name = name or ask_name(prompts, profile)
    profiles.save_profile(name, profile)
    _tell(f"Saved {name!r} ({profiles.summary(profile)}). Try it with `swarm doctor --backend {name}`.")


def _from_flags(settings: dict[str, Any]) -> Profile:
    from swarm.backends.servers.llama_cpp import find_binary
    from swarm.backends.servers.models import repository_problem
    from swarm.backends.servers.owned import model_file
    from swarm.backends.urls import base_url
    from swarm.ui.wizard import answers

    readers: dict[str, Any] = {
        "type": lambda kind: kind.lower().replace("-", "_"),
        "gguf": lambda path: str(model_file(answers.path(path))),
        "binary": lambda program: answers.path(find_binary(program) or program),
        "flags": answers.words,
        "env": answers.pairs,
        "routes": lambda items: {who.lower(): target for who, target in answers.pairs(items).items()},
    }
    settings = {key: readers[key](value) if key in readers else value for key, value in settings.items()}
    profile = validate(Profile, settings, "backends add")
    profiles.refuse_secrets(profile, "That backend")
    if idle := sorted(settings.keys() - _FOR_ALL - _SETTINGS.get(profile.type, _REMOTE)):
        raise UsageError(f"A backend of type {profile.type} has no use for {idle[0]!r}.", "Leave it out.")
    if profile.url:
        base_url(profile.url)
    if profile.binary and not find_binary(profile.binary):
        raise UsageError(f"There is no program {profile.binary}.", "Check the path, and that it is executable.")
    if profile.type == "embedded" and profile.model and (remedy := repository_problem(profile.model)):
        raise UsageError(f"{profile.model!r} is not the name of a model on Hugging Face.", remedy)
    return profile


def _check_names(name: str, profile: Profile, saved: dict[str, Profile]) -> None:
    from swarm.backends.api_link import refuse_other_providers
    from swarm.roles.catalog import load_roles

    refuse_other_providers(profile, saved)
    poolable = [other for other in saved if saved[other].type != "pool" and other.lower() != name.lower()]
    for member in profile.members:
        if member not in poolable:
            raise UsageError(f"{member!r} is not a saved backend that can join a pool.", suggest(member, poolable))
    takers = [*get_args(Tier), *load_roles()]
    for taker in profile.routes:
        if taker not in takers:
            raise UsageError(f"There is no role or tier {taker!r}.", suggest(taker, takers))


def _as_data(name: str, profile: Profile) -> dict[str, Any]:
    return {"name": name} | profile.model_dump(exclude_defaults=True)


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
