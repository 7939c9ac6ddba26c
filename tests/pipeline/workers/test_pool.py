import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from palette_bary import average
from palette_bary.files import writers
from palette_bary.pipeline.workers.mapping import default_count
from tests.helpers import FAST, contents


def test_the_callers_executor_does_the_work(trio):
    with (
        ThreadPoolExecutor(2, "theirs") as executor,
        mock.patch.object(writers, "encode", lambda *_: threading.current_thread().name.encode()),
    ):
        average(trio, executor=executor, **FAST)
    assert [data[:6] for data in contents("recolored").values()] == [b"theirs"] * 3


def test_the_core_count_is_the_containers():
    for cores in (1, 3):
        with mock.patch("loky.cpu_count", return_value=cores):
            assert default_count(pixels=1000) == cores
