import os

# Before torch loads: its idle threads spin, which starves the processes that tests start.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from palette_bary.quiet import collect_rarely
from tests.helpers import photo, save

collect_rarely()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trio():
    """Three small, unlike photos in the folder `in`."""
    return [save(photo(name), f"in/{name}.png") for name in ("astronaut", "chelsea", "coffee")]
