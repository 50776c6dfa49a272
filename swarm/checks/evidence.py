"""What the tasks of a round have found out, as it is stored for the verdict."""

from collections.abc import Iterable

from pydantic import BaseModel

from swarm.checks.cases import Case
from swarm.core.schema import Data
from swarm.project.records import Finding


class Agreement(Data):
    subject: str
    candidates: int  # that answered alike, the delivered one included
    needed: int
    out_of: int
    inputs: int
    requirements: list[int]


class Question(Data):
    text: str
    requirements: list[int]  # that stay unconfirmed until it is answered


class BlindTest(Data):
    """A shipped test that was written without sight of the code, and that was seen to be able to fail."""

    id: str
    requirement: int | None  # None for all of them
    source: str = ""


class Evidence(BaseModel):
    built: list[str] = []
    drafts_right: int = 0
    drafts_wrong: int = 0
    claims_right: int = 0
    claims_wrong: int = 0
    blind_tests: list[BlindTest] = []
    agreements: list[Agreement] = []
    questions: list[Question] = []
    unshipped: list[Case] = []  # must hold, but stand in no test file
    retired: list[str] = []  # earlier tests that the new goal contradicts
    findings: list[Finding] = []
    remarks: list[str] = []

    @classmethod
    def total(cls, parts: Iterable[Evidence]) -> Evidence:
        whole = cls()
        for part in parts:
            for name, value in part:
                setattr(whole, name, getattr(whole, name) + value)
        return whole

    @property
    def is_reliable(self) -> bool:
        """Whether the model has, in this run, mostly been right."""
        return self.drafts_right >= self.drafts_wrong and self.claims_right >= 2 * self.claims_wrong

    @property
    def candidates_needed(self) -> int:
        """How many must agree before code counts as right. The worse the model has done, the more."""
        return 1 if self.is_reliable else 2 if 4 * self.drafts_right >= self.drafts_wrong else 3


class EvidenceByTask(Data):
    """Kept apart so that tasks which run at the same time cannot overwrite each other's."""

    tasks: dict[str, Evidence] = {}
