"""Commands at a `$` prompt, with what they print."""

import re
from collections.abc import Iterator

from swarm.checks.examples.kinds import ShellSession, ShellStep, Span
from swarm.checks.examples.lines import Line, is_output, split_lines
from swarm.checks.examples.prose import ARROW
from swarm.checks.examples.source import STRING, straighten

_MAX_LINES = 200
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?>(?:\\.|[^"\\])*)"|(?<!\S)#.*+|(?P<open>['"])""")
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*['"]?(\w+)""")
_PLACEHOLDER = re.compile(
    r"<[A-Za-z][\w .|/-]{0,40}(?<! )>|(?<!\S)\[(?:-{0,2}[A-Za-z][^\]]{0,60})\]|(?<!\S)\{[\w,|-]+\}|\.\.\.(?!\S)|…"
    r"|(?<![^\s=])(?:FILE|PATH|DIR|URL|NAME|TEXT|ARG|OPTION|COMMAND|INPUT|OUTPUT|NUMBER|PATTERN|FILENAME)S?\d?(?!\S)"
    r"|path/to/"
)
_NOT_A_CHECK = re.compile(
    r"(?:sudo|apt|apt-get|brew|conda|docker|git clone|source|virtualenv|uvicorn|gunicorn|flask|pytest|cd)(?!\S)"
    r"|(?:python3? -m |uv )?(?:pip[3x]?|npm|yarn|pnpm|poetry|cargo|uv) (?:install|add|i|ci|sync|start)\b"
    r"|curl |wget |python3? -m (?:venv|pytest|uvicorn|flask)\b|\. \S+activate"
)
_INLINE_OUTPUT = re.compile(rf"""((?:{STRING}|[^'"\n])+?) (?:# ?)?{ARROW} ([^'"\n]+)""")
_ABOUT_THE_PROGRAM = re.compile(r"(?:It|The (?:program|script|tool|command)) (?:also )?(?:should|must|exits|prints)\b")
_GOES_ON = re.compile(r"\b(?:then|after\w*|next|now|later|again|followed)\b", re.IGNORECASE)


def is_runnable(command: str) -> bool:
    """False for a usage line, and for a command that installs, serves or otherwise shows nothing of the program."""
    words = _QUOTED.sub("''", command.split("\n")[0] if _HEREDOC.search(command) else command).strip()
    return bool(words) and not (_PLACEHOLDER.search(words) or _NOT_A_CHECK.match(words) or words.endswith("&"))


def read_transcripts(text: str) -> list[list[ShellStep]]:
    """Every command as it was typed, in runs that belong together."""
    runs: list[list[ShellStep]] = []
    for step in _steps(split_lines(text)):
        between = text[runs[-1][-1].span[1] : step.span[0]] if runs else ""
        if runs and (not re.sub(r"(?m)^[ \t]*#.*|\s", "", between) or _GOES_ON.search(between)):
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def as_session(run: list[ShellStep]) -> ShellSession | None:
    steps: list[ShellStep] = []
    shown = 0
    for step in run:
        file = re.fullmatch(r"cat ([\w.-]+)", step.command)
        if step.command == "echo $?" and (step.output or "").isdecimal() and len(step.output or "") < 4:
            if steps:
                span = steps[-1].span[0], step.span[1]
                steps[-1] = steps[-1].model_copy(update={"exit_code": int(step.output or ""), "span": span})
        elif file and step.output and shown == len(steps):
            # Before anything has run, `cat` shows an input, which a fresh folder has to be given.
            command = f"cat > {file[1]} <<'END_OF_FILE'\n{step.output}\nEND_OF_FILE"
            steps.append(ShellStep(span=step.span, command=command))
            shown += 1
        elif is_runnable(step.command) or (steps and step.command.startswith("cd ")):
            steps.append(step)
    return ShellSession(steps=steps) if len(steps) > shown else None


def _steps(lines: list[Line]) -> Iterator[ShellStep]:
    at = 0
    while at < len(lines):
        prompt, at = lines[at], at + 1
        if not _is_prompt(prompt) or not (typed := _command(lines, at - 1)):
            continue
        command, at = typed
        first = at
        while at < len(lines) and not _is_prompt(lines[at]) and _prints(lines, at, prompt, lines[first]):
            at += 1
        output = lines[first:at]
        while output and (not output[-1].text or _is_remark(output)):
            output.pop()
        end = (output[-1] if output else lines[first - 1]).end
        printed = "\n".join(line.under(prompt) if line.text else "" for line in output)
        yield _step((prompt.start, end), command, printed)


def _step(span: Span, command: str, printed: str) -> ShellStep:
    if re.fullmatch(r"[(<\[](?:no output|nothing|prints nothing|empty)[)>\]]", printed):
        return ShellStep(span=span, command=command, output="")
    if not printed and (inline := _INLINE_OUTPUT.fullmatch(command)):
        command, printed = inline[1].rstrip(), inline[2]
    return ShellStep(span=span, command=command, output=printed or None)


def _is_prompt(line: Line) -> bool:
    return line.text == "$" or bool(re.match(r"\$\s+(?![\d\s])", line.text))


def _prints(lines: list[Line], at: int, prompt: Line, first: Line) -> bool:
    """Whether this line is output. A blank one ends it, except in a fence and between HTTP's headers and body."""
    line = lines[at]
    if not line.text:
        has_body = at + 1 < len(lines) and lines[at + 1].text.startswith(("{", "["))
        return line.in_fence or (first.text.startswith("HTTP/") and has_body)
    if not line.in_fence and _ABOUT_THE_PROGRAM.match(line.text):
        return False
    return is_output(line, prompt) and line.text not in ('"""', "'''")


def _is_remark(output: list[Line]) -> bool:
    return len(output) > 1 and output[-1].text.startswith("# ") and not output[-2].text


def _command(lines: list[Line], at: int) -> tuple[str, int] | None:
    """The command that starts on this line, and the number of the line after it. None if it never ends."""
    prompt = lines[at]
    command = straighten(prompt.text[1:].strip())
    heredoc = _HEREDOC.search(command)
    is_open = bool(heredoc) or _is_unfinished(command)
    following = lines[at + 1 : at + _MAX_LINES] if is_open else []
    prompted = bool(following) and following[0].text.startswith(">")  # the shell's own second prompt
    for line in following:
        if line.is_fence or _is_prompt(line):
            break
        row = re.sub(r"^> ?", "", line.under(prompt)) if prompted else line.under(prompt)
        command, at = f"{command}\n{row}", at + 1
        is_open = row.strip() != heredoc[1] if heredoc else _is_unfinished(command)
        if not is_open:
            break
    return None if is_open else (command, at + 1)


def _is_unfinished(command: str) -> bool:
    return command.endswith(("\\", "|", "&&")) or any(token["open"] for token in _QUOTED.finditer(command))
