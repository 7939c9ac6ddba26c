"""What the page can ask for. Images go by their numbers, and never by a path."""

import mimetypes
from dataclasses import asdict, replace
from typing import Any

import imagecodecs
from flask import Flask, Response, abort, request

from palette_bary.color.palette import swatches
from palette_bary.errors import OutputExistsError, PaletteBaryError, UsageError, failing_alone
from palette_bary.jobs.tune import Tuning
from palette_bary.page.exporting import Exporter
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.live.choices import Choices
from palette_bary.pipeline.live.fits import Superseded
from palette_bary.pipeline.live.tables import backward_table, forward_table
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.render.display import Viewport
from palette_bary.pipeline.report.findings import NATURALLY
from palette_bary.wording import counted, listed, printable

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # The pictures stay out of the browser's cache on disk.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LARGEST_SIDE = 1 << 14  # Of a picture on a screen.
Json = dict[str, Any]


def app_for(tuning: Tuning, exporter: Exporter) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries call it plain text.
    app = Flask(__name__)

    def image_at(number: int) -> InputItem:
        return tuning.images[number] if number < len(tuning.images) else abort(404)

    def given_choices() -> Choices:
        try:
            choices = Choices(**request.get_json()["choices"])
            tuning.command_for(choices)
        except UsageError:
            raise
        except TypeError, ValueError, LookupError:
            abort(400)
        return choices

    def given_correction(number: int) -> Correction:
        fit, strength = request.args.get("fit", 0, int), request.args.get("strength", 1.0, float)
        return tuning.correction(fit, number, strength, request.args.get("only") or None)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/set")
    def whole_set() -> Json:
        return described(tuning)

    @app.put("/choices")
    def choose() -> Json:
        tuning.choose(choices := given_choices())
        return {"command": tuning.command_for(choices)}

    @app.post("/fit")
    def fit() -> Json:
        choices = given_choices()
        shown = {image_at(number).number for number in request.get_json()["images"]}
        with failing_alone():
            result = tuning.fit(choices, shown)
        palette = result.shared.palette
        return {
            "number": result.number,
            "palette": swatches(palette.colors) if palette else (),
            "warnings": [printable(warning) for warning in result.shared.warnings],
            "images": {n: fit_described(*tuning.fits.result_for(result.number, n)) for n in shown},
        }

    @app.get("/images/<int:number>/<any(forward, backward):way>")
    def table(number: int, way: str) -> Response:
        make = forward_table if way == "forward" else backward_table
        with failing_alone():
            nodes = make(given_correction(number))
        return Response(nodes.tobytes(), mimetype="application/octet-stream")

    @app.get("/images/<int:number>/<any(before, after, mask):side>")
    def picture(number: int, side: str) -> Response:
        image, pictures, viewport = image_at(number), tuning.pictures, given_viewport()
        if side == "after":
            pixels = pictures.after(image, given_correction(number), viewport)
        else:
            pixels = (pictures.before if side == "before" else pictures.apply_mask)(image, viewport)
        # Compression would take far longer than the way to a browser on this machine.
        data = imagecodecs.png_encode(pixels, level=0, filter=imagecodecs.PNG.FILTER.NONE)
        size = ",".join(map(str, pictures.size_of(image)))
        return Response(bytes(data), mimetype="image/png", headers={"Full-Size": size})

    @app.post("/export")
    def export() -> Json:
        # The page asks each time, whatever the command says.
        exporter.start(replace(given_choices(), overwrite=request.get_json()["replace"] is True))
        return exporter.status

    @app.delete("/export")
    def stop_export() -> Json:
        exporter.stop()
        return exporter.status

    @app.get("/export")
    def export_status() -> Json:
        return exporter.status

    @app.errorhandler(PaletteBaryError)
    def refusal(error: PaletteBaryError) -> tuple[Json, int]:
        if isinstance(error, OutputExistsError):
            which = f"{counted(len(error.paths), 'file')}: {listed(error.paths)}"
            return {"kind": "exists", "error": printable(which)}, 409
        kind = "superseded" if isinstance(error, Superseded) else "refused"
        return {"kind": kind, "error": printable(error)}, 409

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    return app


def given_viewport() -> Viewport:
    width, height, left, top = (
        request.args.get(name, 0, int) for name in ("width", "height", "left", "top")
    )
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE and min(left, top) >= 0):
        abort(400)
    return Viewport(width, height, (left, top) if "left" in request.args else None)


def described(tuning: Tuning) -> Json:
    groups = tuning.plan.groups
    places = {image.number: place for place, group in enumerate(groups) for image in group.images}
    names_differ = len({image.name.name for image in tuning.images}) == len(tuning.images)
    images = [
        {
            "name": printable(image.name.name if names_differ else image.name),
            "group": places[image.number],
            "masked": bool(image.apply_mask),
        }
        for image in tuning.images
    ]
    return {
        "title": printable(listed(tuning.inputs)),
        "target": printable(listed(tuning.to)),
        "paired": tuning.settings["paired"],
        "groups": [printable(group.name.name or group.name) for group in groups],
        "images": images,
        "warnings": [printable(warning) for warning in tuning.plan.warnings],
        "start": asdict(tuning.start),
        "choices": asdict(tuning.choices),
    }


def fit_described(correction: Correction, colors: tuple[str, ...]) -> Json:
    return {
        "swatches": colors,
        "found": correction.found and NATURALLY[correction.found],
        "warnings": [printable(warning) for warning in correction.warnings],
        "error": correction.error and printable(correction.error),
    }
