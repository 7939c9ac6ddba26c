from pathlib import Path

import numpy as np
import pytest
import tifffile

from palette_bary import UsageError, apply
from palette_bary.color.lut import grid
from palette_bary.files.images.reading import read_picture
from palette_bary.files.metadata.tiff_tags import Tag
from tests.clips import lut_file
from tests.helpers import contents, load, photo, save

WORLD = b"10\n0\n0\n-10\n431000\n5812000\n"
INSIDE = np.pad(np.ones((photo().shape[0] - 10, photo().shape[1] - 10), bool), 5)
BAND = """<PAMRasterBand band="{}"><NoDataValue>7.00000000000000E+00</NoDataValue>
<ColorInterp>{}</ColorInterp><Histograms><HistItem/></Histograms>
<Metadata><MDI key="STATISTICS_MEAN">97</MDI></Metadata></PAMRasterBand>"""
BANDS = "".join(BAND.format(*band) for band in enumerate(["Blue", "Green", "Red"], 1))
AUXILIARY = f"<PAMDataset><SRS>UTM zone 33N</SRS>{BANDS}</PAMDataset>"


def without_red(inputs="in", **options):
    return apply(lut_file(grid(2) * [0, 1, 1]), inputs, **options)


@pytest.mark.parametrize(
    ("name", "kind", "copy"),
    [
        ("a.tfw", None, "a.tfw"),
        ("a.TIFW", None, "a.TIFW"),
        ("a.wld", None, "a.wld"),
        ("a.tfw", "jpeg", "a.jgw"),
        ("a.prj", "png", "a.prj"),
    ],
)
def test_georeferencing_goes_with_the_output(name, kind, copy):
    save(photo(), "in/a.tif").with_name(name).write_bytes(WORLD)
    (file,) = without_red(format=kind).files
    assert contents("recolored").keys() == {file.output.name, copy}
    assert Path("recolored", copy).read_bytes() == WORLD


def test_stripping_drops_it_by_name_and_leaves_none_from_an_earlier_run():
    save(photo(), "in/a.tif").with_suffix(".tfw").write_bytes(WORLD)
    without_red()
    (file,) = without_red(strip_metadata=True, overwrite=True).files
    assert list(contents("recolored")) == ["a.tif"] and "dropped its world file" in file.warnings[0]


def test_a_sidecar_is_shared_and_resumed_but_never_overwrites_another():
    save(photo(), "in/a.tif"), save(photo(), "in/a.png"), Path("in/a.prj").write_bytes(WORLD)
    assert not without_red().failures
    Path("recolored/a.tif").unlink()
    assert not without_red(skip_existing=True).failures
    assert not without_red("in/a.tif", output="in", format="bmp", strip_metadata=True).failures
    save(photo(), "other/a.jpg").with_suffix(".prj").write_text("another")
    with pytest.raises(UsageError, match=r"a\.prj would both be written"):
        without_red(["other/a.jpg", "in/a.tif"], overwrite=True)
    assert without_red("other").failures
    assert Path("in/a.prj").read_bytes() == Path("recolored/a.prj").read_bytes() == WORLD


@pytest.mark.parametrize("options", [{}, {"strip_metadata": True}, {"format": "png"}])
def test_band_order_and_no_data_in_the_auxiliary_file(options):
    scene = photo().clip(8)
    path = save(np.where(INSIDE[..., None], scene[..., ::-1], np.uint8(7)), "in/a.tif")
    path.with_name("a.tif.aux.xml").write_text(AUXILIARY)
    (file,) = without_red(**options).files
    result = read_picture(file.output)
    assert (result.frames[0][INSIDE][:, :3] == scene[INSIDE] * [0, 1, 1]).all()
    assert ((result.frames[0][..., 3] > 0 if result.has_alpha else result.valid) == INSIDE).all()
    written = b"".join(contents("recolored").values())
    assert (b"UTM" in written) != ("strip_metadata" in options)
    assert (b"Blue" in written) != ("format" in options)
    assert b"STATISTICS" not in written and b"HistItem" not in written


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_an_external_mask_is_honored_and_is_no_input(name, strip):
    save(photo(), f"in/{name}")
    flags = '<GDALMetadata><Item name="INTERNAL_MASK_FLAGS_1">2</Item></GDALMetadata>'
    tags = [(Tag.GDAL_METADATA, "s", 0, flags)]
    tifffile.imwrite(f"in/{name}.msk", INSIDE * np.uint8(255), description="Site 7", extratags=tags)
    (file,) = without_red(strip_metadata=strip).files
    assert (load(file.output) == np.where(INSIDE[..., None], photo() * [0, 1, 1], photo())).all()
    assert (read_picture(file.output).valid == INSIDE).all()
    mask = Path(f"{file.output}.msk").read_bytes()
    assert flags.encode() in mask and (b"Site" in mask) != strip
    tifffile.imwrite(f"in/{name}.msk", INSIDE[1:])
    assert "another size" in without_red(overwrite=True).failures[0].error
