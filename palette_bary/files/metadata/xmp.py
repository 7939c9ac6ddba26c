"""Removes from XMP what is no longer true of the file, and leaves every other byte as it is."""

import re

# Each pattern gives up at the next opening tag, so unclosed tags can't make a search quadratic.
THUMBNAILS = re.compile(
    rb"<(xmp|xap):Thumbnails\b[^<>]*(?<!/)>(?:[^<]+|<(?!/?\w+:Thumbnails\b))*+</\1:Thumbnails>"
)
LIST_ITEM = re.compile(rb"<rdf:li\b[^<>]*(?:/>|>(?:[^<]+|<(?!/?rdf:li\b))*+</rdf:li>)")


def without_thumbnails(xmp: bytes) -> bytes:
    return THUMBNAILS.sub(b"", xmp)


def without_motion_clip(xmp: bytes) -> bytes:
    xmp = without_properties(xmp, rb"\w+:(?:MotionPhoto|MicroVideo)\w*")
    return without_container_item(xmp, b"MotionPhoto")


def without_gain_map(xmp: bytes) -> bytes:
    return without_container_item(without_properties(xmp, rb"hdrgm:\w+"), b"GainMap")


def without_properties(xmp: bytes, name_pattern: bytes) -> bytes:
    """A simple property may be written as an attribute or as an element."""
    attribute = rb"""\s%b\s*=\s*(?:"[^"<]*"|'[^'<]*')""" % name_pattern
    element = rb"<(%b)(?:\s[^<>]*)?>[^<]*</\1>" % name_pattern
    return re.sub(attribute + b"|" + element, b"", xmp)


def without_container_item(xmp: bytes, semantic: bytes) -> bytes:
    """Android's container directory lists the files that follow the image, each by its purpose."""
    purpose = re.compile(rb"""Semantic\s*(?:=\s*["']|>)%b\b""" % semantic)
    return LIST_ITEM.sub(lambda item: b"" if purpose.search(item[0]) else item[0], xmp)
