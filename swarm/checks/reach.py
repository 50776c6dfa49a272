"""What a model that writes tests is told of the helpers that reach the program."""

from swarm.checks.surface import Surface

_PLAY = "There is no screen. play(*keys) is given: it starts the program afresh and presses the keys"
_SCREEN = "It returns an object with running (a bool), text (what the screen says) and picture (compare two with ==)."
_BY_KIND = {
    "library": "",
    "command": 'run(*args, stdin="") is given. It starts the program in the current folder, which is new for each test,'
    " and returns a CompletedProcess.",
    "service": "The fixture client is given: a test client of a freshly started service, with empty state."
    ' Use it as in response = client.get("/").',
    "pygame": f'{_PLAY}, as in play("up", 2, "quit"). A number waits that many seconds, and "quit" closes the window.'
    f" {_SCREEN} For the rules, import the classes.",
    "textual": f'{_PLAY}, as in play("some text", "enter", "tab"). {_SCREEN}',
}
_SERVE = (
    "serve(file_name, status=200) is given. It starts a local server that answers every request with that file, and"
    ' returns an object with url, and requests: a list such as ["GET /path"].'
)


def how_to_reach(surface: Surface) -> str:
    kind = surface.plan.kind
    lines = [
        _BY_KIND[surface.framework if kind == "interactive" else kind],
        _SERVE * surface.calls_an_api,
        f"These environment variables are set: {', '.join(surface.settings)}." * bool(surface.settings),
    ]
    return "\n".join(filter(None, lines))
