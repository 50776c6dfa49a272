"""What an architect is asked for, and the many ways in which it writes a signature."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from swarm.checks import pycode
from swarm.steps.reading import Kind

FORMAT = """Plan the {what} as JSON, with these keys:
kind: library, command, service, or interactive (pygame or Textual).
requirements: sentences on how it must behave, beyond the user's own words, each one checkable by a test.
assumptions: the choices that you make for the user, such as arguments, formats and defaults.
contracts: tables, routes, fields and settings that more than one file relies on.
packages: the packages to install, if any.
files: each {which} file, with its path, its purpose, the signatures of its public functions and classes, and the \
paths of the project's files that it uses. Leave out tests, documentation and packaging.
entry: the path of the file that a user runs or imports."""
OUTLINE = """List the few {which} files of the {what} as JSON, each with its path and its purpose. Leave out tests, \
documentation and data."""
GAME_ADVICE = "Keep the rules in a class that needs no screen, and state its attributes among the contracts."

SAME_WORDS, SAME_SENTENCES = 7, 5


def _at_most(items: int) -> Any:
    """Stops a weak model where the server enforces schemas. A longer list from another server is no error."""
    return Field(json_schema_extra={"maxItems": items})


class _Closed(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class _NamedFile(_Closed):
    path: str
    purpose: str


class _File(_NamedFile):
    signatures: Annotated[list[str], _at_most(16)]
    uses: Annotated[list[str], _at_most(16)]


class Proposal(_Closed):
    kind: Kind
    requirements: Annotated[list[str], _at_most(12)]
    assumptions: Annotated[list[str], _at_most(8)]
    contracts: Annotated[list[str], _at_most(16)]
    packages: Annotated[list[str], _at_most(12)]
    files: Annotated[list[_File], Field(min_length=1, max_length=60)]
    entry: str


class Outline(_Closed):
    """All that is asked of a model that cannot write a whole plan."""

    files: Annotated[list[_NamedFile], Field(min_length=1), _at_most(5)]

    def as_proposal(self, kind: Kind, suffix: str) -> Proposal:
        """Such a model also lists data and tests, and invents a home folder."""
        files = [
            _File(path=re.sub(r"^/.*/", "", file.path), purpose=file.purpose, signatures=[], uses=[])
            for file in self.files
            if file.path.endswith(suffix) and not re.search(r"(?<![a-z])tests?(?![a-z])", file.path)
        ]
        return Proposal(kind=kind, requirements=[], assumptions=[], contracts=[], packages=[], files=files, entry="")


def rambles(plan: str) -> bool:
    """Whether sentence after sentence begins alike. Such a plan invents work, and its tests could confirm nothing."""
    sentences = (text.split() for text in re.findall(r'"((?:\\.|[^"\\])*)"', plan))
    openings = Counter(tuple(words[:SAME_WORDS]) for words in sentences if len(words) >= SAME_WORDS)
    return max(openings.values(), default=0) >= SAME_SENTENCES


def read_signatures(entries: list[str]) -> tuple[list[str], list[str]]:
    """Those in the plan's own form, and what else the entries name, such as `app = FastAPI()`."""
    signatures: list[str] = []
    others: list[str] = []
    owner = ""
    for line in (line for entry in entries for line in re.split(r"\n(?=\s*(?:async )?def )", entry)):
        text = re.sub(r"^(?:@[\w.]+(?:\(.*?\))? )+", "", " ".join(line.split())).removesuffix("...").rstrip(": ")
        if re.match(r"[A-Za-z_][\w.]*\(", text):
            text = f"{'class' if re.match(r'[A-Z][A-Za-z0-9_]*[(]', text) else 'def'} {text}"
        if not re.match(r"(?:async def|def|class) [A-Za-z_][\w.]*(?:[(:]|$)", text):
            others += filter(None, [text])
        elif not re.match(r"(?:async )?def \w+\((?:self|cls)\b", text):
            owner = pycode.symbol_of(text) if text.startswith("class") else owner
            signatures.append(text)
        elif owner:
            signatures.append(text.replace("def ", f"def {owner}.", 1))
    return signatures, others
