"""The server, with no browser."""

import http.client
import io
import json
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from dataclasses import asdict, replace
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image, ImageOps
from werkzeug.test import Client

from benchmarks.browser import serving
from palette_bary.color import spaces
from palette_bary.color.lut import Lut
from palette_bary.jobs.tune import Tuning
from palette_bary.page.app import app_for
from palette_bary.page.exporting import Exporter
from palette_bary.page.guard import Guard
from palette_bary.pipeline.live import fits
from palette_bary.pipeline.sample import pixels
from tests.helpers import (
    FAST,
    cli,
    contents,
    graded_set,
    load,
    photo,
    posix,
    rms,
    save,
    save_all,
)

WHOLE = {"width": 999, "height": 999}


class Session:
    def __init__(self, inputs="in", to=None, **options):
        self.tuning = Tuning(inputs, to, FAST | options)
        self.client = app_for(self.tuning, Exporter(self.tuning)).test_client()

    def choices(self, **changes):
        return asdict(replace(self.tuning.start, **changes))

    def command(self, **changes):
        return self.client.put("/choices", json={"choices": self.choices(**changes)}).json[
            "command"
        ]

    def fit(self, images=None, **changes):
        images = range(len(self.tuning.images)) if images is None else images
        body = {"choices": self.choices(**changes), "images": list(images)}
        return self.client.post("/fit", json=body).json

    def picture(self, number, side, **query):
        answer = self.client.get(f"/images/{number}/{side}", query_string=WHOLE | query)
        return np.asarray(Image.open(io.BytesIO(answer.data)))

    def table(self, number, way, fit):
        data = self.client.get(f"/images/{number}/{way}?fit={fit['number']}").data
        nodes = np.frombuffer(data, np.float32)
        return Lut(nodes.reshape((round((len(nodes) / 3) ** (1 / 3)),) * 3 + (3,)))

    def export(self, replace=False, **changes):
        body = {"choices": self.choices(**changes), "replace": replace}
        status = self.client.post("/export", json=body).json
        while status.get("state") == "running":
            time.sleep(0.02)
            status = self.client.get("/export").json
        return status


def three_folders():
    for number, copy in enumerate(graded_set(3, shrink=5)[1]):
        save_all([copy[:40], copy[40:]], f"in/-day's {number}")


@posix
@pytest.mark.parametrize(
    ("options", "changes"),
    [
        (
            {},
            {
                "weights": [1, 2.5, 0, 1, 1, 1],
                "strengths": [None, 0.3, 1, None, None, 0],
                "strength": 0.8,
            },
        ),
        (
            {"seed": 3, "smooth": False, "keep": ["white"]},
            {"natural": False, "only": "tone", "keep": []},
        ),
        ({"by_folder": True}, {"weights": [3, 1, 1], "lut": "hald"}),
        ({"weights": {"*": 0.5, "0.png": 2}, "strength": {"1.png": 0.5}}, {"save_palette": True}),
        ({"weights": [2]}, {"reference": 3, "keep": ["white", "black"]}),
        ({"to": "to.png", "max_slope": 2.5}, {"strengths": [0.5, None, None, None, None, None]}),
    ],
)
def test_the_preview_the_export_and_the_command_agree(options, changes):
    three_folders(), save(photo("rocket", 5), "to.png")
    session = Session(recursive=True, **options)
    assert session.export(**changes)["counts"] == {"written": 6}
    Path("recolored").rename("exported")
    program, *words = shlex.split(session.command(**changes))
    assert program == "palette-bary" and cli(*words).exit_code == 0
    assert contents("recolored") == contents("exported")

    fit, choices = session.fit(**changes), session.choices(**changes)
    for number, image in enumerate(session.tuning.images):
        own = choices["strengths"][number // 2 if "by_folder" in options else number]
        query = {
            "strength": choices["strength"] if own is None else own,
            "only": choices["only"] or "",
        }
        shown = session.picture(number, "after", fit=fit["number"], **query)
        assert np.array_equal(shown, load(Path("exported", image.place)))


def test_the_command_is_as_short_as_what_was_set(trio):
    session = Session(effort="normal", device="auto")
    assert session.command() == "palette-bary average in"
    assert session.command(weights=[1, 2, 1], strengths=[0.5, 1, None], natural=False) == (
        "palette-bary average in --strength astronaut.png=0.5 -w chelsea.png=2 --exact"
    )


@pytest.mark.parametrize("natural", [True, False])
def test_the_tables_blend_to_nearly_the_fit_of_other_weights(natural):
    _, copies = graded_set(3)
    save_all(copies)
    session, weights = Session(natural=natural), np.array([4, 0.5, 0.5])
    old, new = session.fit(), session.fit(weights=weights.tolist())
    colors = np.float32(copies[1] / 255)
    reached, truth = (session.table(1, "forward", fit)(colors) for fit in (old, new))
    ways_back = [session.table(number, "backward", old)(reached) for number in range(3)]
    blend = reached + np.tensordot(weights / 5 - 1 / 3, ways_back, 1)
    assert rms(blend * 255, truth * 255) < 2 and rms(reached * 255, truth * 255) > 6


def test_pictures_are_upright_in_srgb_and_real_at_full_size():
    exif = Image.Exif()
    exif[0x0112] = 6
    save(photo(), "in/0.png", exif=exif)
    save(photo(), "in/1.png", icc_profile=spaces.matrix_profile(spaces.ADOBE, 2.2))
    save(np.dstack([photo()[..., 0], photo()[..., 1]]), "in/2.png")
    session = Session()
    upright = np.asarray(ImageOps.exif_transpose(Image.open("in/0.png")))
    assert np.array_equal(session.picture(0, "before"), upright)
    assert session.picture(0, "before", width=67).shape == (100, 67, 3)
    crop = {"left": 10, "top": 150, "width": 30, "height": 80}
    assert np.array_equal(session.picture(0, "before", **crop), upright[150:, 10:40])
    fit = session.fit()["number"]
    after = session.picture(0, "after", fit=fit)
    assert np.array_equal(session.picture(0, "after", fit=fit, **crop), after[150:, 10:40])
    # Adobe RGB's values stand for richer colors.
    assert np.ptp(session.picture(1, "before"), axis=2).mean() > np.ptp(photo(), axis=2).mean() + 10
    assert np.array_equal(session.picture(2, "before")[..., 2:], photo()[..., :2])


def test_only_the_images_in_view_of_a_large_set_are_fitted_and_read_once():
    save_all(graded_set(60, shrink=12)[1])
    session = Session()
    with mock.patch.object(pixels, "load", wraps=pixels.load) as load_image:
        first, scrolled = session.fit([3, 4]), session.fit([4, 59])
        reweighted = session.fit([3], weights=[2] * 60)
    assert first["number"] == scrolled["number"] != reweighted["number"]
    read = [call.args[0].number for call in load_image.call_args_list]
    assert len(read) == len(set(read)) < 30
    unseen = session.client.get(f"/images/58/forward?fit={first['number']}")
    assert unseen.json["kind"] == "superseded"


def test_a_newer_change_cancels_an_older_fit(trio, monkeypatch):
    session, find_average = Session(), fits.find_average

    def interrupted(*arguments, **options):
        session.command(weights=[1, 1, 5])
        return find_average(*arguments, **options)

    monkeypatch.setattr(fits, "find_average", interrupted)
    assert session.fit()["kind"] == "superseded"
    assert len(session.fit(weights=[1, 1, 5])["images"]) == 3


def test_an_export_asks_before_replacing_and_never_touches_an_input(trio):
    session, before = Session(overwrite=True), contents("in")
    assert session.export()["state"] == "done"
    first = contents("recolored")
    refusal = session.export(strength=0.5)
    assert refusal["kind"] == "exists" and "3 files" in refusal["error"]
    assert contents("recolored") == first
    assert session.export(replace=True, strength=0.5)["state"] == "done"
    assert contents("recolored") != first
    assert "would overwrite the input" in session.export(replace=True, output="in")["error"]
    assert contents("in") == before
    save(photo("rocket"), "in/new.png")
    assert "have changed" in session.export(output="other")["error"]


def test_an_export_can_be_stopped(trio, monkeypatch):
    session, is_running = Session(), threading.Event()
    export = session.tuning.export

    def endless(choices, on_progress=None, dry_run=False):
        while on_progress:
            is_running.set()
            on_progress("Recoloring", 1, 3)
        return export(choices, dry_run=dry_run)

    monkeypatch.setattr(session.tuning, "export", endless)
    body = {"choices": session.choices(), "replace": False}
    assert session.client.post("/export", json=body).json["state"] == "running"
    assert is_running.wait(60)
    assert "running already" in session.client.post("/export", json=body).json["error"]
    assert "stopped" in session.client.delete("/export").json["error"]


def test_bad_requests_get_a_cause(trio):
    session = Session()
    assert "above 0" in session.fit(weights=[0, 0, 0])["error"]
    assert "not negative" in session.fit(weights=[1, -1, 1])["error"]
    assert "from 0 to 1" in session.fit(strength=2)["error"]
    for choices in ({}, session.choices(weights=[1]), session.choices(reference=7)):
        assert session.client.put("/choices", json={"choices": choices}).status_code == 400
    assert session.client.get("/images/3/before?width=9&height=9").status_code == 404
    assert session.client.get("/images/0/before?width=0&height=9").status_code == 400
    assert session.client.get("/set").json["choices"] == json.loads(json.dumps(session.choices()))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["in/coffee.png"], "at least 2"),
        (["in", "--to", "in", "-w", "coffee=2"], "is for an average"),
        (["in", "--paired"], "needs --to"),
        (["in", "--dry-run"], "no --dry-run"),
        (["in", "--strength", "tea=1"], "matches none"),
    ],
)
def test_a_page_that_could_not_work_is_not_served(trio, words, message):
    result = cli("tune", *words, "--no-browser")
    assert result.exit_code == 2 and message in result.stderr


def test_a_port_that_is_taken_is_named(trio):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("tune", "in", "--no-browser", "--port", taken.getsockname()[1])
    assert result.exit_code == 2 and "can't use port" in result.stderr


def test_a_browsers_invitation_serves_once():
    guard = Guard(None, 8000)
    place, _, path = guard.invitation.rpartition("/")
    first, second = (Client(guard).get(f"/{path}", base_url=place) for _ in range(2))
    assert guard.token not in guard.invitation
    assert (first.location, second.status_code) == (guard.address, 403)


@posix
def test_only_its_own_page_gets_anything_and_ctrl_c_stops_it(trio):
    with serving("in") as (server, address):
        _, place, secret, _, _ = urlsplit(address)

        def get(path, method="GET", **headers):
            connection = http.client.HTTPConnection(place)
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

        assert place.startswith("127.0.0.1:")
        for path in ("", "set", "static/main.js", "images/0/before?width=50&height=50"):
            assert get(secret + path, Origin=f"http://{place}")[0] == 200
            refused = [
                get("/" + path),
                get(f"{secret[:-2]}/{path}"),
                get(f"/%C3%A9/{path}"),
                get(secret + path, Host="example.com"),
                get(secret + path, Host=place.replace("127.0.0.1", "example.com")),
                get(secret + path, Origin="http://example.com"),
                get(secret + path, Origin="null"),
            ]
            assert set(refused) == {(403, b"")}
        assert get(secret + "export", "POST", Origin="http://127.0.0.1:1") == (403, b"")
        assert get(secret + "static/../app.py")[0] == 404
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0 and not Path("recolored").exists()


def test_the_originals_show_without_torch(trio):
    script = (
        "import sys; from palette_bary.page.app import *; tuning = Tuning('in', None, {}); "
        "client = app_for(tuning, Exporter(tuning)).test_client(); "
        "assert client.get('/images/0/before?width=50&height=50').status_code == 200; "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
