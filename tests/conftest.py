import signal

import pytest
from hypothesis import settings

from swarm.core.system import HANGUP_SIGNALS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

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
