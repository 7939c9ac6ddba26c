"""Makes clips and reads them back with ffmpeg, so that the product is not its own judge."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np

from palette_bary.color.lut import grid
from palette_bary.files.luts import cube
from tests.helpers import COMMAND, needs, photo

needs_ffmpeg = needs("ffmpeg")
TONE = "-f lavfi -i sine=duration=0.5"
H264 = "-c:v libx264 -crf 8 -preset ultrafast -pix_fmt yuv420p"


def ffmpeg(line, data=b""):
    words = ["ffmpeg", "-v", "error", "-y", *line.split()]
    return subprocess.run(words, input=data, stdout=subprocess.PIPE, check=True).stdout


def started(*words):
    """The command, in a group of its own. It hears Ctrl-C even if the tests ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(
            [*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0
        )
    finally:
        signal.signal(signal.SIGINT, before)


def pan(count=12, name="coffee"):
    scene = photo(name, 2)
    return np.stack([scene[8:136, step : step + 160] for step in range(count)])


def make_clip(name, options=H264, frames=None, others=""):
    """`others` has any further inputs."""
    frames = pan() if frames is None else np.asarray(frames)
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    Path(name).parent.mkdir(exist_ok=True)
    source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r 25 -i -"
    ffmpeg(f"{source} {others} {options} -threads 1 file:{name}", frames.tobytes())
    return Path(name)


def probe(path, *sections):
    shown = [f"-show_{section}" for section in sections or ("streams", "format", "chapters")]
    words = ["ffprobe", "-v", "error", "-of", "json", *shown, f"file:{path}"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def video_of(path):
    return next(own for own in probe(path)["streams"] if own["codec_type"] == "video")


def frames_in(path, layout="rgb24"):
    video = video_of(path)
    exact = "-sws_flags accurate_rnd+full_chroma_int -vsync passthrough"
    data = ffmpeg(f"-noautorotate -i file:{path} {exact} -f rawvideo -pix_fmt {layout} -")
    depth = np.uint16 if layout.endswith("le") else np.uint8
    channels = 1 if layout.startswith("gray") else len(layout.rstrip("2468le"))
    return np.frombuffer(data, depth).reshape(-1, video["height"], video["width"], channels)


def description(path):
    """All that must be the same before and after."""
    kept = (
        "codec_name codec_type codec_tag_string width height pix_fmt sample_aspect_ratio "
        "color_range color_space color_transfer color_primaries disposition start_time"
    )
    found = probe(path)
    facts = {"tags": lasting(found["format"]), "chapters": found["chapters"]}
    for number, own in enumerate(found["streams"]):
        facts |= {f"{number} {key}": own.get(key) for key in kept.split()}
        facts |= {f"{number} tags": lasting(own), f"{number} matrix": display_matrices(own)}
    is_matroska = "matroska" in found["format"]["format_name"]
    if is_matroska:  # It has no codec tags of its own, and is written in milliseconds.
        facts = {key: value for key, value in facts.items() if not key.endswith("tag_string")}
    packets = probe(path, "packets", "data")["packets"]
    digits = 3 if is_matroska else 6
    times = sorted(round(float(own["pts_time"]), digits) for own in packets if is_shown(own))
    others = sorted(
        (own["stream_index"], own.get("pts_time"), own["data"])
        for own in packets
        if own["codec_type"] != "video"
    )
    return facts | {"frame times": times, "other packets": others}


def is_shown(packet):
    return packet["codec_type"] == "video" and "pts_time" in packet and "D" not in packet["flags"]


def display_matrices(stream):
    return [own["displaymatrix"] for own in stream.get("side_data_list", ()) if "rotation" in own]


def lasting(entry):
    """The tags, but for those that say what wrote the file."""
    writers = (
        "encoder",
        "software",
        "duration",
        "vendor_id",
        "major_brand",
        "minor_version",
        "compatible_brands",
    )
    tags = {name.lower(): value for name, value in entry.get("tags", {}).items()}
    return {name: value for name, value in tags.items() if name not in writers}


def lut_file(table=None, name="look.cube"):
    Path(name).write_bytes(cube.write(grid(2) if table is None else table, "look"))
    return name
