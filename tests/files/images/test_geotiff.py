import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile

import palette_bary
from palette_bary.color.lut import grid
from palette_bary.files.images.reading import read_picture
from palette_bary.files.luts import cube
from palette_bary.files.metadata.tiff_tags import Tag
from tests.files.images.checks import sample
from tests.helpers import load, save, swap_colors
from tests.samples import RGB, by_tifffile

INSIDE = np.pad(np.ones((RGB.shape[0] - 10, RGB.shape[1] - 10), bool), 5)


def with_no_data(pixels, value, **options):
    tag = (Tag.GDAL_NO_DATA, "s", 0, str(value))
    return sample("a.tif", by_tifffile(pixels, extratags=[tag], metadata=None, **options))


def bordered(value, scene=RGB):
    return np.where(INSIDE[..., None], scene.clip(1, 254), value).astype(np.uint8)


def through(table, path, **options):
    Path("a.cube").write_bytes(cube.write(table, ""))
    return palette_bary.apply("a.cube", [path], **options).files[0]


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize(("value", "neighbor"), [(0, 1), (255, 254)])
@pytest.mark.parametrize("scene", [RGB, RGB[..., :1]], ids=["rgb", "gray"])
def test_no_data_stays_and_no_valid_sample_joins_it(scene, value, neighbor, strip):
    pixels = bordered(value, scene)
    path = with_no_data(pixels.squeeze(), value)
    assert (read_picture(path).valid == INSIDE).all()
    steep_negative = 2 - 3 * grid(2)
    with tifffile.TiffFile(through(steep_negative, path, strip_metadata=strip).output) as tiff:
        result = np.atleast_3d(tiff.asarray())
        assert tiff.pages[0].tags.valueof(Tag.GDAL_NO_DATA) == str(value)
    expected = (510 - 3 * pixels[INSIDE].astype(int)).clip(0, 255)
    assert (expected == value).any() and (result[~INSIDE] == value).all()
    assert (result[INSIDE] == np.where(expected == value, neighbor, expected)).all()


@pytest.mark.parametrize("value", ["-9999", "nan", "0.5", "256"])
def test_a_no_data_value_that_no_sample_can_have_marks_nothing(value):
    assert read_picture(with_no_data(bordered(0), value)).valid is None


def test_the_no_data_value_follows_white_is_zero_samples():
    path = with_no_data(bordered(0)[..., 0], 0, photometric="miniswhite")
    assert (read_picture(swap_colors(path).output).valid == INSIDE).all()


@pytest.mark.parametrize("loses_indices", [False, True])
def test_a_no_data_index_survives(loses_indices):
    colormap = np.random.default_rng(0).integers(0, 65536, (3, 256), np.uint16)
    path = with_no_data(bordered(255)[..., 0], 255, photometric="palette", colormap=colormap)
    mask = save(RGB[..., 0], "mask.png") if loses_indices else None
    assert (read_picture(swap_colors(path, apply_mask=mask).output).valid == INSIDE).all()


@pytest.mark.parametrize("strip", [False, True])
def test_an_internal_mask_is_honored_and_written_back(strip):
    with tifffile.TiffWriter("a.tif") as tiff:
        for step, reduced in ((1, 0), (2, 1)):
            tiff.write(RGB[::step, ::step], subfiletype=reduced, metadata=None)
            tiff.write(INSIDE[::step, ::step], subfiletype=4 + reduced, metadata=None)
    output = swap_colors("a.tif", strip_metadata=strip).output
    assert (
        tifffile.imread(output, key=0) == np.where(INSIDE[..., None], RGB[..., ::-1], RGB)
    ).all()
    with tifffile.TiffFile(output) as tiff:
        assert tiff.pages[1].is_mask and (tiff.pages[1].asarray() == INSIDE).all()


@pytest.mark.parametrize("stored", [0, 1])
def test_the_tiles_that_a_sparse_file_leaves_out_have_no_data(stored):
    tile = RGB[:16, :16].clip(10)
    tiles = iter([zlib.compress(tile.tobytes())] * stored + [b""] * (4 - stored))
    path = with_no_data(
        tiles, "7.0", shape=(32, 32, 3), dtype="u1", tile=(16, 16), compression="zlib"
    )
    expected = np.full((32, 32, 3), 7)
    if stored:
        expected[:16, :16] = tile[..., ::-1]
    assert (tifffile.imread(swap_colors(path).output) == expected).all()


def test_band_statistics_go_and_the_rest_of_the_description_stays():
    statistic = '<Item name="STATISTICS_MEAN" sample="0">97.5</Item>'
    text = f'<GDALMetadata>{statistic}<Item name="SENSOR">MSI</Item></GDALMetadata>'
    pixel_scale = (33550, "d", 3, (10.0, 10.0, 0.0))
    data = by_tifffile(RGB, extratags=[(Tag.GDAL_METADATA, "s", 0, text), pixel_scale])
    file = swap_colors(sample("a.tif", data))
    with tifffile.TiffFile(file.output) as tiff:
        assert tiff.pages[0].tags.valueof(Tag.GDAL_METADATA) == text.replace(statistic, "")
        assert tiff.pages[0].tags.valueof(pixel_scale[0]) == pixel_scale[3]
    assert not file.warnings


def test_other_formats_make_no_data_transparent_or_say_that_they_cannot():
    path = with_no_data(bordered(0), 0)
    png, jpeg = (swap_colors(path, format=kind) for kind in ("png", "jpeg"))
    assert (load(png.output)[..., 3] == 255 * INSIDE).all()
    assert "no-data pixels became transparent" in png.warnings[0]
    assert "no-data pixels became ordinary" in jpeg.warnings[0]


def gdal_tag(*items):
    return Tag.GDAL_METADATA, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>"


def band_items(role, labels):
    return [
        f'<Item name="{role.upper()}" sample="{band}" role="{role}">{label}</Item>'
        for band, label in enumerate(labels.split())
    ]


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize(
    ("role", "labels", "photometric"),
    [
        ("colorinterp", "Blue Green Red", "minisblack"),
        ("colorinterp", "Blue Green Red Undefined", "rgb"),
        ("colorinterp", "Undefined Blue Green Undefined Red", "minisblack"),
        ("description", "blue green red nir", "minisblack"),
    ],
)
def test_bands_are_the_colors_that_they_are_tagged_as(role, labels, photometric, strip):
    names = labels.lower().split()
    colors = [names.index(color) for color in ("red", "green", "blue")]
    pixels = np.full((*RGB.shape[:2], len(names)), 99, np.uint8)
    pixels[..., colors] = RGB
    extras = [0] * (len(names) - (3 if photometric == "rgb" else 1))
    options = {"photometric": photometric, "planarconfig": "contig", "extrasamples": extras}
    path = sample(
        "a.tif", by_tifffile(pixels, extratags=[gdal_tag(*band_items(role, labels))], **options)
    )
    output = through(grid(2) * [0, 1, 1], path, strip_metadata=strip).output
    pixels[..., colors[0]] = 0
    assert (tifffile.imread(output) == pixels).all()
    assert (read_picture(output).frames[0] == RGB * [0, 1, 1]).all()


@pytest.mark.parametrize("strip", [False, True])
def test_a_no_data_color_stays_and_no_valid_pixel_joins_it(strip):
    pixels = bordered([255, 0, 255])
    pixels[10, 10], pixels[11, 11] = (0, 255, 0), (0, 255, 9)
    tag = gdal_tag('<Item name="NODATA_VALUES">255 0 255</Item>')
    path = sample("a.tif", by_tifffile(pixels, extratags=[tag]))
    output = through(1 - grid(2), path, strip_metadata=strip).output
    expected = np.where(INSIDE[..., None], 255 - pixels, pixels)
    expected[10, 10] = 254, 0, 255
    assert (tifffile.imread(output) == expected).all()
    assert (read_picture(output).valid == INSIDE).all()


def test_a_packed_depth_keeps_its_counts_and_its_no_data():
    counts = np.where(INSIDE[..., None], RGB.astype(np.uint16) * 16, 4095)
    path = with_no_data(counts, 4095, bitspersample=12)
    with tifffile.TiffFile(through(1 - grid(2), path).output) as tiff:
        page, negative = tiff.pages[0], (4095 - counts).clip(0, 4094)
        assert (page.asarray() == np.where(INSIDE[..., None], negative, 4095)).all()
        assert (page.bitspersample, page.tags.valueof(Tag.GDAL_NO_DATA)) == (12, "4095")
