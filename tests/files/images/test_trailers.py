import struct
from pathlib import Path

import pytest
from PIL import PngImagePlugin

from palette_bary.files.images import segments
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import colors, sample
from tests.helpers import rms, swap_colors
from tests.samples import RGB, by_heif, by_pillow, multi_picture, samples

VIDEO = (
    struct.pack(">I4s4s", 12, b"ftyp", b"mp42") + struct.pack(">I4s", 18, b"mdat") + b"GPS 43.467"
)
CLIP_BOX = struct.pack(">I4s", 8 + len(VIDEO), b"mpvd") + VIDEO
NAMES = [name for name in samples() if not name.endswith(".tif")]
MOTION_XMP = b"""<rdf:Description xmp:Rating="4" GCamera:MotionPhoto="1"
GCamera:MicroVideoOffset='30'>
<Container:Directory><rdf:Seq>
<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="Primary"/></rdf:li>
<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="MotionPhoto"/></rdf:li>
</rdf:Seq></Container:Directory></rdf:Description>"""


def motion_photo(kind, trailer=CLIP_BOX):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", MOTION_XMP.decode())
    if kind == "heic":
        return sample("a.heic", by_heif(RGB, "RGB", xmp=MOTION_XMP) + trailer)
    return sample(f"a.{kind}", by_pillow(RGB, kind, xmp=MOTION_XMP, pnginfo=text) + trailer)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("trailer", [CLIP_BOX, VIDEO, b"GPS 43.467"], ids=["box", "video", "text"])
def test_a_trailer_is_named_whether_it_is_kept_or_stripped(name, trailer):
    path = sample(name, samples()[name] + trailer)
    kept = swap_colors(path)
    assert read_picture(kept.output).trailer == trailer
    assert "kept but not recolored" in " ".join(kept.warnings)
    stripped = swap_colors(path, strip_metadata=True)
    assert b"GPS" not in stripped.output.read_bytes()
    assert any("dropped" in note and "after the image" in note for note in stripped.warnings)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_without_a_trailer_has_none(name):
    assert read_picture(sample(name)).trailer == b""


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "avif", "heic"])
def test_the_xmp_announces_a_clip_only_while_there_is_one(kind):
    path = motion_photo(kind)
    assert read_picture(swap_colors(path).output).metadata.xmp == MOTION_XMP
    converted = swap_colors(path, format="tiff")
    xmp = read_picture(converted.output).metadata.xmp
    assert b"Motion" not in xmp and b"MicroVideo" not in xmp
    assert b"Rating" in xmp and b"Primary" in xmp
    assert "not carried over: the data after the image" in " ".join(converted.warnings)


def test_a_clip_whose_pointer_would_break_is_dropped_and_named():
    records = b"MotionPhoto_Datampv2" + bytes(8) + b"SEFT"
    file = swap_colors(motion_photo("heic", CLIP_BOX + struct.pack(">I4s", 40, b"sefd") + records))
    assert b"MotionPhoto" not in file.output.read_bytes()
    assert "not carried over: the data after the image" in file.warnings[0]


def test_a_clip_behind_a_dropped_view_is_kept():
    data = swap_colors(sample("stereo.mpo", multi_picture(RGB) + VIDEO)).output.read_bytes()
    assert data[segments.parse(data).end :] == VIDEO


def test_an_unknown_gif_extension_is_kept_stripped_or_named():
    data = samples()["animated.gif"][:-1] + b"!\xff\x0bTRACKER 1.0\x0aGPS 43.467\0;"
    path = sample("a.gif", data)
    assert b"GPS" in swap_colors(path).output.read_bytes()
    assert "extensions" in swap_colors(path, format="png").warnings[0]
    stripped = swap_colors(path, strip_metadata=True).output
    assert b"GPS" not in stripped.read_bytes()
    assert read_picture(stripped).plays == read_picture(path).plays


def test_stripping_blanks_the_gap_in_an_indexed_bmp():
    data = bytearray(samples()["indexed.bmp"])
    pixels_at = int.from_bytes(data[10:14], "little")
    data[pixels_at:pixels_at] = b"GPS 43.467  "
    data[10:14] = (pixels_at + 12).to_bytes(4, "little")
    output = swap_colors(sample("a.bmp", data), strip_metadata=True, strength=0).output
    assert b"GPS" not in output.read_bytes()
    assert rms(colors(read_picture(output)), colors(read_picture(Path("a.bmp")))) == 0


def test_an_unknown_webp_chunk_is_named():
    body = samples()["lossless.webp"][8:] + b"SEFT\4\0\0\0clip"
    file = swap_colors(sample("a.webp", b"RIFF" + len(body).to_bytes(4, "little") + body))
    assert "not part of the WebP standard" in file.warnings[0]
