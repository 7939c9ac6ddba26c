import pytest

from palette_bary.files.metadata import xmp


@pytest.mark.parametrize(
    ("remove", "stale"),
    [
        (xmp.without_motion_clip, b"<Camera:MotionPhoto>1</Camera:MotionPhoto>"),
        (xmp.without_motion_clip, b"<rdf:li><Item:Semantic>MotionPhoto</Item:Semantic></rdf:li>"),
        (xmp.without_motion_clip, b"<rdf:li Item:Semantic='MotionPhoto'/>"),
        (xmp.without_gain_map, b'<rdf:li><Container:Item Item:Semantic="GainMap"/></rdf:li>'),
        (xmp.without_gain_map, b"<hdrgm:Version>1.0</hdrgm:Version>"),
        (xmp.without_thumbnails, b"<xmp:Thumbnails><rdf:Alt>old</rdf:Alt></xmp:Thumbnails>"),
    ],
)
def test_only_the_stale_part_goes(remove, stale):
    keyword = b"<rdf:li>MotionPhoto</rdf:li>"
    assert remove(keyword + stale + keyword) == keyword + keyword
