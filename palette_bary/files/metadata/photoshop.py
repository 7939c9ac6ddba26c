"""Photoshop's image resources, in which JPEG files keep their IPTC data."""

PREFIX = b"Photoshop 3.0\0"
IPTC = b"\x04\x04"


def iptc_in(resources: bytes) -> bytes | None:
    at = 0
    while resources[at : at + 4] == b"8BIM":
        name_size = int.from_bytes(resources[at + 6 : at + 7])
        start = at + 6 + (name_size + 2) // 2 * 2 + 4
        size = int.from_bytes(resources[start - 4 : start])
        if resources[at + 4 : at + 6] == IPTC:
            return resources[start : start + size]
        at = start + size + size % 2
    return None


def holding(iptc: bytes) -> bytes:
    return b"8BIM" + IPTC + b"\0\0" + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)
