"""Runs swarm with the given arguments, then prints where the time went as a last line of JSON."""

import json
import sys
import time
from collections import Counter

from swarm.backends.client import Client
from swarm.checks.sandbox import Sandbox
from swarm.cli.main import main


class Clock:
    """Gives each moment to the model if a request is out, else to the checks if one is running, else to swarm."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._busy: Counter[str] = Counter()
        self._since = time.time() - time.process_time()  # the imports so far

    def settle(self) -> None:
        owner = next((name for name in ("model", "checks") if self._busy[name]), "swarm")
        self.seconds[owner] += time.time() - self._since
        self._since = time.time()

    def timed(self, name: str, method):
        async def wrapper(*args, **options):
            self.settle()
            self._busy[name] += 1
            try:
                return await method(*args, **options)
            finally:
                self.settle()
                self._busy[name] -= 1

        return wrapper


if __name__ == "__main__":
    clock = Clock()
    Client.complete, Sandbox.run = clock.timed("model", Client.complete), clock.timed("checks", Sandbox.run)
    code = main(sys.argv[1:])
    clock.settle()
    share = clock.seconds["swarm"] / clock.seconds.total()
    seconds = {name: round(value, 2) for name, value in clock.seconds.items()}
    print(json.dumps({**seconds, "share": round(share, 3), "swarm_cpu": round(time.process_time(), 2)}))
    sys.exit(code)
