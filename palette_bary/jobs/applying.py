"""`apply`: run images through a saved LUT. Never loads torch."""

from pathlib import Path
from typing import Unpack

from palette_bary.color.arrays import to_unit
from palette_bary.color.lut import Lut
from palette_bary.color.palette import pick_pixels
from palette_bary.errors import FileError, UsageError
from palette_bary.files.luts.reading import read_lut
from palette_bary.jobs.finishing import Outcome, finish, plain_outcome
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.options import ApplyOptions, Inputs, Options, PathLike
from palette_bary.jobs.results import Report
from palette_bary.jobs.sampling import Sample

MEASURED_PIXELS = 1 << 13


def apply(lut: PathLike, inputs: Inputs, **options: Unpack[ApplyOptions]) -> Report:
    """Run images through a .cube or Hald LUT, which is applied to the values that each file stores.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = Options(**options)
    job = Job.on_files("apply", inputs, settings, other_inputs=[Path(lut)])
    job.settings["lut"] = str(lut)
    try:
        table = read_lut(Path(lut))
    except FileError as error:
        raise UsageError(f"the LUT {lut}: {error}") from error
    amount = settings.strength
    if table.is_plain and amount:
        table, amount = table.weakened(amount), 1.0  # Far faster than blending every pixel.
    if job.has_work:
        pending = [item for item in job.items if not item.is_done]
        with job.workers() as workers:
            job.collect(
                pending,
                workers.map(apply_to, ((item, table, amount, job.options) for item in pending)),
            )
    return job.report()


def apply_to(item: Item, lut: Lut, amount: float, options: Options) -> Outcome:
    try:
        picture = item.load()
    except FileError as error:
        return plain_outcome(item, "failed", str(error))
    colors = to_unit(picture.color(pick_pixels(picture.frames[0], None, MEASURED_PIXELS, 0)))
    sample = Sample(picture.space.to_working(colors), picture.space, picture=picture)
    return finish(item, sample, lut if amount else None, options, amount)
