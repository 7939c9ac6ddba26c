"""What GDAL says about a file's bands, in a TIFF tag and in the `.aux.xml` beside the file."""

from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

COLORS = ("Red", "Green", "Blue")
NO_DATA_COLOR = "NODATA_VALUES"


@dataclass
class BandFacts:
    """Bands are numbered from 0.

    Attributes:
        meanings: Each band's color interpretation, such as "Red" or "Undefined".
        names: Each band's description, which is free text.
        no_data: Each band's own no-data value.
        no_data_color: A value for each band. A pixel has no data if it holds them all.
    """

    meanings: dict[int, str] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    no_data: dict[int, str] = field(default_factory=dict)
    no_data_color: list[str] = field(default_factory=list)


def parsed(text: bytes | str | None) -> Element:
    """Empty if the text is damaged, since GDAL then ignores it too."""
    try:
        return ElementTree.fromstring(text or "")
    except ElementTree.ParseError:
        return Element("empty")


def facts_in(tag: str | None, auxiliary: bytes | None) -> BandFacts:
    """As in GDAL, the `.aux.xml` overrides the tag."""
    facts = BandFacts()
    by_role = {"colorinterp": facts.meanings, "description": facts.names}
    for item in parsed(tag).findall("Item"):
        band, role, text = item.get("sample", ""), item.get("role", ""), item.text or ""
        if band.isdecimal() and role in by_role:
            by_role[role][int(band)] = text
        elif item.get("name") == NO_DATA_COLOR:
            facts.no_data_color = text.split()
    dataset = parsed(auxiliary)
    if color := dataset.findtext(f"Metadata/MDI[@key='{NO_DATA_COLOR}']"):
        facts.no_data_color = color.split()
    by_tag = {"ColorInterp": facts.meanings, "Description": facts.names}
    by_tag["NoDataValue"] = facts.no_data
    for element in dataset.findall("PAMRasterBand"):
        band = element.get("band", "")
        for fact in element:
            if band.isdecimal() and fact.tag in by_tag:
                by_tag[fact.tag][int(band) - 1] = fact.text or ""
    return facts


def bands_called_rgb(labels: dict[int, str]) -> list[int] | None:
    """The bands whose labels are red, green and blue, in that order."""
    bands = {label.strip().capitalize(): band for band, label in labels.items()}
    return [bands[color] for color in COLORS] if bands.keys() >= set(COLORS) else None


def tag_for(color_bands: list[int] | None, no_data_color: list[int] | None) -> bytes | None:
    """A tag that says no more than what the pixels mean."""
    root = Element("GDALMetadata")
    if no_data_color:
        item = ElementTree.SubElement(root, "Item", name=NO_DATA_COLOR)
        item.text = " ".join(map(str, no_data_color))
    for band, color in zip(color_bands or [], COLORS, strict=False):
        attributes = {"name": "COLORINTERP", "sample": str(band), "role": "colorinterp"}
        ElementTree.SubElement(root, "Item", attributes).text = color
    return ElementTree.tostring(root) if len(root) else None


def auxiliary_for_output(auxiliary: bytes, keeps_bands: bool) -> bytes:
    """Without what the new colors outdate. GDAL works statistics out again when it needs them."""
    dataset = parsed(auxiliary)
    if not len(dataset):
        return auxiliary

    def is_outdated(element: Element) -> bool:
        key = element.get("key", "")
        if not keeps_bands and (element.tag == "PAMRasterBand" or key == NO_DATA_COLOR):
            return True
        # Gray may become RGB, and a lone band is gray whether or not that is said.
        says_gray = element.tag == "ColorInterp" and element.text == "Gray"
        return says_gray or element.tag == "Histograms" or key.startswith("STATISTICS_")

    for parent in list(dataset.iter()):
        parent[:] = [child for child in parent if not is_outdated(child)]
    return ElementTree.tostring(dataset, encoding="utf-8")
