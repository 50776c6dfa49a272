"""How much a run may spend, and how long each effort searches."""

import time
from dataclasses import dataclass

from swarm.core.config import Effort
from swarm.project.records import Order
from swarm.project.store import Store


@dataclass(frozen=True)
class Depth:
    attempts: int  # for one file
    tokens: int  # for one file, or `drafts` times its first draft if that is more
    drafts: int
    rivals: int  # independent candidates to compare for one subject
    rival_tokens: int
    run_tokens: int  # the default budget


DEPTHS: dict[Effort, Depth] = {
    "low": Depth(attempts=8, tokens=1_000, drafts=2, rivals=3, rival_tokens=600, run_tokens=100_000),
    "normal": Depth(attempts=64, tokens=4_000, drafts=5, rivals=7, rival_tokens=1_500, run_tokens=400_000),
    "high": Depth(attempts=200, tokens=16_000, drafts=15, rivals=15, rival_tokens=6_000, run_tokens=2_000_000),
}


class BudgetSpent(Exception):
    """No new request may be made. What is best so far is delivered."""


class Budget:
    """Counts the tokens that the model writes, over every stretch of a round."""

    def __init__(self, order: Order, store: Store) -> None:
        self.tokens_left = order.budget_tokens or DEPTHS[order.effort].run_tokens
        self.tokens_left -= sum(usage.completion_tokens for usage in store.usage(order.round))
        used = sum(task.seconds for task in store.tasks())
        self._deadline = order.budget_seconds and time.monotonic() + order.budget_seconds - used

    @property
    def seconds_left(self) -> float | None:
        return self._deadline - time.monotonic() if self._deadline else None

    @property
    def is_spent(self) -> bool:
        return self.tokens_left <= 0 or (self.seconds_left or 1) < 0
