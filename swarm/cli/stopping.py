"""Ends a run on Ctrl+C, a polite kill or a closed terminal."""

import asyncio
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from swarm.core.errors import Interrupted
from swarm.core.system import HANGUP_SIGNALS

GRACE_SECONDS = 1.5


class Stopper:
    """Cancels the engine. If that takes too long it ends the process, which a run is built to survive."""

    def __init__(self, last_words: str) -> None:
        self._last_words = last_words
        self._engine: asyncio.Task[object] | None = None
        self._deadline = threading.Timer(GRACE_SECONDS, self._exit)
        self._is_wanted = False

    def watch(self, engine: asyncio.Task[object]) -> None:
        self._engine = engine
        if self._is_wanted:
            self.stop()

    def stop(self) -> None:
        if self._engine and not self._engine.cancelling():
            self._engine.cancel()

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        hangups = [each for each in HANGUP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # not under `nohup`
        numbers = [signal.SIGINT, signal.SIGTERM, *hangups]
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            self._deadline.cancel()

    def _on_signal(self, *_: object) -> None:
        if self._is_wanted or (self._engine and self._engine.done()):  # then only the report is left to write
            return
        self._is_wanted = True
        self._deadline.start()
        if self._engine:
            self._engine.get_loop().call_soon_threadsafe(self.stop)

    def _exit(self) -> None:
        with suppress(OSError):
            os.write(2, f"\n{self._last_words}\n".encode(errors="replace"))
        os._exit(Interrupted.exit_code)
