"""Small files of each kind, written by other libraries."""

import io
from functools import cache

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, PngImagePlugin

from palette_bary.color import spaces
from palette_bary.files.images.segments import Segment
from palette_bary.files.metadata import exif, photoshop
from tests.helpers import photo

RGB = photo(shrink=8)
_rng = np.random.default_rng(0)
ALPHA = _rng.integers(0, 256, RGB.shape[:2], np.uint8)
RGBA = np.dstack([RGB, ALPHA])
RGBA16 = RGBA * np.uint16(256) + _rng.integers(0, 256, RGBA.shape, np.uint16)
RGB16 = np.ascontiguousarray(RGBA16[..., :3])
ICC = spaces.from_cicp(12, 13).icc
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
IPTC = b"\x1c\x02\x00\x00\x02\x00\x04\x1c\x02\x19\x00\x04cups"
DURATIONS = [100, 250, 40]


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def by_tifffile(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def by_heif(pixels, mode, quality=90, **options):
    file = io.BytesIO()
    pillow_heif.encode(
        mode, pixels.shape[1::-1], pixels.tobytes(), file, quality=quality, **options
    )
    return file.getvalue()


def camera_exif(orientation=6):
    """With GPS, a MakerNote and a JPEG thumbnail."""
    tags = Image.Exif()
    tags.update(
        {
            271: "Maker",
            274: orientation,
            34665: {36867: "2020:01:02 03:04:05", 37500: b"private note"},
            34853: {1: "N", 2: (1.0, 2.0, 3.0)},
        }
    )
    blob, small = bytearray(tags.tobytes()[6:]), by_pillow(photo(shrink=15), "JPEG", quality=90)
    blob += bytes(len(blob) % 2)
    link = 10 + 12 * int.from_bytes(blob[8:10])
    blob[link : link + 4] = len(blob).to_bytes(4)
    entries = {
        513: exif.Entry(4, (len(blob) + 30).to_bytes(4)),
        514: exif.Entry(4, len(small).to_bytes(4)),
    }
    return exif.PREFIX + blob + exif.Directory("big", entries).packed(len(blob)) + small


def multi_picture(second, kind=0):
    data = bytearray(
        by_pillow(RGB, "MPO", save_all=True, append_images=[Image.fromarray(second)], quality=95)
    )
    start = data.index(b"MPF\0") + 4
    at = start + exif.parse(bytes(data[start:])).entries[0xB002].offset + 16
    data[at : at + 4] = kind.to_bytes(4, "little")
    return bytes(data)


def animation(kind, **options):
    first, *others = (Image.fromarray(np.roll(RGB, 9 * step, 1)) for step in range(3))
    return by_pillow(
        first, kind, save_all=True, append_images=others, duration=DURATIONS, loop=2, **options
    )


@cache
def samples():
    tagged = {"exif": camera_exif(), "xmp": XMP, "icc_profile": ICC}
    indexed = Image.fromarray(RGB).quantize(50)
    text = PngImagePlugin.PngInfo()
    (
        text.add_text("Note", "one"),
        text.add_text("Note", "two", zip=True),
        text.add(b"prVt", b"private"),
    )
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    iptc = Segment(0xED, photoshop.PREFIX + photoshop.holding(IPTC)).packed()
    premultiplied = np.dstack([np.rint(RGB * (ALPHA[..., None] / 255)).astype(np.uint8), ALPHA])
    return {
        "tagged.jpg": by_pillow(
            RGB,
            "JPEG",
            quality=97,
            subsampling=0,
            dpi=(300, 300),
            comment="hello",
            extra=iptc,
            **tagged,
        ),
        "progressive.jpg": by_pillow(RGB, "JPEG", quality=92, subsampling=1, progressive=True),
        "preview.jpg": multi_picture(RGB[::2, ::2], 0x010001),
        "gain-map.jpg": multi_picture(ALPHA),
        "tagged.png": by_pillow(RGBA, "PNG", pnginfo=text, dpi=(300, 300), **tagged),
        "rgba16.png": imagecodecs.png_encode(RGBA16),
        "gray16.png": imagecodecs.png_encode(RGBA16[..., 2:].copy()),
        "keyed.png": by_pillow(RGB, "PNG", transparency=tuple(RGB[3, 3].tolist())),
        "indexed.png": by_pillow(indexed, "PNG", transparency=bytes(range(0, 250, 5))),
        "animated.png": animation("PNG"),
        "tagged.tif": by_pillow(RGB, "TIFF", dpi=(300, 300), exif=camera_exif(), icc_profile=ICC),
        "planar16.tif": by_tifffile(
            np.moveaxis(RGB16, 2, 0),
            photometric="rgb",
            planarconfig="separate",
            byteorder=">",
            compression="lzw",
            extratags=[(700, 1, len(XMP), XMP), (33723, 7, len(IPTC), IPTC)],
        ),
        "tiled-big.tif": by_tifffile(
            RGBA16, photometric="rgb", extrasamples=["unassalpha"], tile=(32, 32), bigtiff=True
        ),
        "premultiplied.tif": by_tifffile(
            premultiplied, photometric="rgb", extrasamples=["assocalpha"]
        ),
        "extra.tif": by_tifffile(RGBA, photometric="rgb", extrasamples=["unspecified"]),
        "inverted.tif": by_tifffile(ALPHA, photometric="miniswhite"),
        "indexed.tif": by_pillow(indexed, "TIFF"),
        "lossless.webp": by_pillow(RGBA, "WEBP", lossless=True, exact=True, **tagged),
        "lossy.webp": by_pillow(RGB, "WEBP", quality=90),
        "animated.webp": animation("WEBP", lossless=True),
        "tagged.avif": by_pillow(RGBA, "AVIF", quality=90, **tagged),
        "deep.avif": imagecodecs.avif_encode(RGB16 >> 6, 90, bitspersample=10),
        "tagged.heic": by_heif(RGBA, "RGBA", **tagged),
        "deep.heic": by_heif(RGB16, "RGB;16"),
        "plain.bmp": by_pillow(RGB, "BMP", dpi=(300, 300)),
        "alpha.bmp": imagecodecs.bmp_encode(RGBA),
        "indexed.bmp": by_pillow(indexed, "BMP"),
        "animated.gif": animation("GIF", comment="hello"),
    }
