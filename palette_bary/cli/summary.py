"""The closing summary."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from palette_bary.cli.text import plain
from palette_bary.fitting.found import Found
from palette_bary.pipeline.report.findings import NATURALLY
from palette_bary.pipeline.report.results import FileResult, Report
from palette_bary.wording import counted

MOST_ROWS = 12
MEASURES = {
    "average": "Palette spread",
    "inspect": "Palette spread",
    "match": "Distance to the target",
    "harmonize": "Gap on shared spots",
    "deflicker": "Frame-to-frame change",
}
EXACTLY = "repainted each image to have as much of each color as the palette does"


def show_summary(report: Report, results: Console, messages: Console) -> None:
    colored = bool(results.color_system) and not results.no_color
    for file in report.files:
        for output in (file.output, file.lut) if file.status == "planned" else ():
            if output:
                results.print(plain(f"{file.input} -> {output}"), soft_wrap=True)
    if rows := [file for file in report.files if file.status in ("written", "measured")]:
        results.print(
            palette_table(rows, colored)
            if report.command == "inspect"
            else change_table(rows, colored)
        )
        results.print()
    for label, value in facts(report, colored):
        results.print(Text.assemble((f"{label}: ", "bold"), value), soft_wrap=True)
    for warning in report.all_warnings():
        messages.print(Text.assemble(("Warning: ", "yellow"), plain(warning)))


def strip(colors: Sequence[str], colored: bool, width: int = 2) -> Text:
    """Swatches, or their hex codes where there is no color."""
    if colored:
        return Text.assemble(*((" " * width, f"on {color}") for color in colors))
    return Text(" ".join(colors))


def new_table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("Image", overflow="fold")
    for heading in headings:
        table.add_column(heading, no_wrap=True, justify="right" if "levels" in heading else "left")
    return table


def change_table(files: Sequence[FileResult], colored: bool) -> Table:
    table = new_table(*(("Before", "After") if colored else ()), "Moved (levels)")
    if len(files) > MOST_ROWS:
        files = sorted(files, key=lambda file: -(file.moved or 0))
    shown = files[:MOST_ROWS]
    names_differ = len({file.input.name for file in files}) == len(files)
    for file in shown:
        strips = (strip(file.swatches, True), strip(file.new_swatches, True)) if colored else ()
        table.add_row(
            plain(file.input.name if names_differ else file.input), *strips, f"{file.moved:.1f}"
        )
    if len(files) > MOST_ROWS:
        table.add_row(Text(f"and {len(files) - MOST_ROWS:,} that moved less", "dim"))
    return table


def palette_table(files: Sequence[FileResult], colored: bool) -> Table:
    table = new_table("Palette", "Distance (levels)", "")
    for file in files:
        colors = strip(file.swatches if colored else file.swatches[::2], colored, 3)
        distance = "" if file.distance is None else f"{file.distance:.1f}"
        table.add_row(
            plain(file.input), colors, distance, Text("outlier" * file.outlier, "bold red")
        )
    return table


def findings(report: Report) -> Iterator[tuple[str, Text]]:
    """What `average` or `match` saw in the images, and what it did about that."""
    if not report.settings.get("strength"):  # The files were only copied.
        return
    if report.settings.get("natural") is False and any(file.moved for file in report.files):
        yield "Done", Text(EXACTLY)
    counts = Counter(file.found for file in report.files if file.found)
    for found, count in counts.most_common():
        which = f" in {counted(count, 'image')}" if len(counts) > 1 else ""
        seen, done = NATURALLY[found]
        yield f"Found{which}", Text(seen)
        yield "Done", Text(done)


def facts(report: Report, colored: bool) -> Iterator[tuple[str, Text]]:
    yield from findings(report)
    if report.palette:
        yield "Palette", strip(report.palette, colored, 4)
    if agreement := report.agreement:
        after = "" if agreement.after is None else f" before, {agreement.after:.1f} after"
        if any(file.found not in (None, Found.SAME_PICTURE) for file in report.files):
            after += " (what is left is in the subjects)"
        yield MEASURES[report.command], Text(f"{agreement.before:.1f} levels{after}")
    if report.command == "inspect":
        yield "Outliers", Text(str(sum(file.outlier for file in report.files) or "none"))
    for scale in report.full_scales:
        is_changed = scale.output_bits != scale.bits and report.command != "inspect"
        written = f"; {scale.output_bits} in the outputs" if is_changed else ""
        yield "Full scale", Text(f"{scale.bits} bits in 16, judged by the set's values{written}")
    tally = [
        f"{count:,} {status}"
        for status, count in Counter(file.status for file in report.files).items()
    ]
    if report.non_images:
        tally.append(f"{counted(report.non_images, 'non-image')} passed over")
    yield "Files", Text(", ".join(tally))
    if any(file.status == "written" for file in report.files):
        yield "Output", plain(report.settings["output"])
    if report.device:
        yield "Device", Text(report.device)
