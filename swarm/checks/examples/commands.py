"""Commands in prose: "`python add.py 3 4` prints `7`"."""

import re

from swarm.checks.examples import prose
from swarm.checks.examples.kinds import ShellSession, ShellStep
from swarm.checks.examples.prose import ARROW, MODAL
from swarm.checks.examples.source import STRING, straighten
from swarm.checks.examples.transcripts import is_runnable

_PROGRAM = r"(?:(?:python[\d.]{0,4}|node|bash|sh) (?:-m \w|[\w./-]{1,80}\.\w)|\./\w)"
_START = rf"(?:(?:echo|printf) [^`\n|]{{0,200}}+\| ?)?{_PROGRAM}"
_SAYS = rf"{MODAL}(?:prints?(?: out)?|outputs?|displays?|shows?|gives?|writes?|says?)(?: exactly| just| only)?\b:?"
_EXITS = (
    rf"{MODAL}(?:exits?|(?:fails?|ends?)(?= with (?:exit|status|code))|with(?= exit))(?: with)?(?: an?| the)?"
    r"(?: exit)?(?: (?:code|status)(?: code)?(?: of)?)? `?(?P<code>\d{1,3})\b`?"
)
_COMMAND = re.compile(
    rf"`(?:\$ )?(?P<quoted>{_START}[^`\n]{{0,500}}+)`"
    rf'|["“](?P<cited>{_START}[^"”\n]{{0,500}}+)["”]'
    rf"|(?<![\w`./])(?P<bare>{_START}(?:{STRING}|[^`\n\"',;.]|[,.](?! )){{0,200}}?)(?= (?:{ARROW}|{_SAYS}|{_EXITS}))"
)
_OUTPUT = re.compile(
    rf",?\s{{1,9}}(?:and |which |it )?(?P<join>{ARROW}|{_SAYS})\s{{0,9}}"
    r"(?:```\w*\n(?P<block>[^`]{1,4000}?)\n[ \t]*```|`(?P<code>[^`\n]+)`|\"(?P<double>[^\"\n]*)\"|“(?P<curly>[^”\n]*)”"
    r"|'(?P<single>[^'\n]*)'|(?P<number>-?\d+(?:\.\d+)?)(?=[.,;]?(?:\s|$))|(?P<nothing>nothing))"
)
_REST_OF_LINE = re.compile(rf" {ARROW} (?!{_EXITS})(?P<text>[^\n]{{1,500}})$", re.MULTILINE)
_EXIT = re.compile(rf",?\s{{1,9}}(?:{ARROW} |and |then )?(?:{_SAYS} (?:an?|the) [a-z ]{{1,40}}? and )?{_EXITS}")
_PROSE_WORDS = re.compile(r" (?:with|without|and|or|that|which|it|on|when|if|then|also|always|never|not|no|the)(?!\S)")


def read_commands(text: str) -> list[ShellSession]:
    """The commands of one paragraph are one session, since the later ones may rely on the earlier."""
    runs: list[list[ShellStep]] = []
    at = 0
    while found := _COMMAND.search(text, at):
        step = _step(text, found)
        previous, at = at, step.span[1] if step else found.end()
        if step is None:
            continue
        has_lead = bool(runs) and runs[-1][-1].span[1] == previous and not _has_outcome(runs[-1][-1])
        if has_lead and not prose.same_sentence(text, previous, step.span[0]):
            runs[-1].pop()  # it was only mentioned, and no step on the way to this one
            has_lead = False
        is_hedged = prose.is_hedged_after(text, at) if has_lead else prose.is_hedged(text, *step.span)
        if _has_outcome(step) and is_hedged:
            continue
        if not runs or not runs[-1] or "\n\n" in text[runs[-1][-1].span[1] : step.span[0]]:
            runs.append([])
        runs[-1].append(step)
    for run in runs:
        while run and not _has_outcome(run[-1]):
            run.pop()
    return [ShellSession(steps=run) for run in runs if run]


def _has_outcome(step: ShellStep) -> bool:
    return step.output is not None or step.exit_code is not None


def _step(text: str, found: re.Match[str]) -> ShellStep | None:
    command = straighten(found["quoted"] or found["cited"] or found["bare"]).strip()
    if not is_runnable(command) or (found["bare"] and _PROSE_WORDS.search(re.sub(STRING, "", command))):
        return None
    output, code, end = None, None, found.end()
    said = _OUTPUT.match(text, end)
    if said and (said["block"] or prose.ends(text, said.end()) or _EXIT.match(text, said.end())):
        output, end = "" if said["nothing"] else said[said.lastgroup or 0], said.end()
    elif (
        found["bare"] and (rest := _REST_OF_LINE.match(text, end)) and found.span()[0] == 0 and rest.end() == len(text)
    ):
        output, end = rest["text"].strip(), rest.end()
    if exited := _EXIT.match(text, end):
        code, end = int(exited["code"]), exited.end()
    if _is_sketch(command, output or ""):
        return None
    if (output is not None or code is not None) and not prose.ends(text, end) and not (said and said["block"]):
        return None
    return ShellStep(span=(found.start(), end), command=command, output=output, exit_code=code)


def _is_sketch(command: str, output: str) -> bool:
    """True where the output has a placeholder in it, or speaks of one in the command, such as `N`."""
    if re.search(r"<[\w -]+>|\{\w+\}", output) and not re.search(r"[<{]", command):
        return True
    return bool({"N", "X", "Y"} & set(command.split()))
