import asyncio
import gc
import signal
from unittest.mock import AsyncMock

import pytest
from hypothesis import settings

from swarm.checks.sandbox import find_sandbox
from swarm.core.system import HANGUP_SIGNALS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # as swarm's own start does

# A background job ignores Ctrl+C, and `nohup` a closed terminal. The programs that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in HANGUP_SIGNALS:
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test reads or changes the config and data of the user who runs it."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "config"))
    monkeypatch.setenv("SWARM_DISCOVER", "")  # and none looks for their model servers
    return home


@pytest.fixture(scope="session")
def tested_sandbox():
    return asyncio.run(find_sandbox())


@pytest.fixture(autouse=True)
def one_self_test(tested_sandbox, monkeypatch):
    """The runs in this process share its self-test of the sandbox, as they share its imports."""
    monkeypatch.setattr("swarm.cli.running.find_sandbox", AsyncMock(return_value=tested_sandbox))


@pytest.fixture
def nothing_runs(one_self_test, monkeypatch):
    """As on a machine without a sandbox: for tests in which checks play no part. A run then ends with exit 4."""
    monkeypatch.setattr("swarm.cli.running.find_sandbox", AsyncMock(return_value=None))
