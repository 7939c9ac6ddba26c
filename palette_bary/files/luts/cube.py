""".cube LUTs, in Adobe's dialect (DOMAIN_MIN) and Resolve's (INPUT_RANGE, 1-D shaper)."""

import io
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import UNIT, Colors, Range
from palette_bary.color.lut import Lut
from palette_bary.errors import FileError

LARGEST_SIZE = 129  # The most that OpenColorIO applies.
LARGEST_CURVE = 65536
LARGEST_FILE = 200 << 20
BLOCK_SIZE = 1 << 17
LONGEST_LINE = 1 << 20
COMMENT = re.compile(r"#[^\n]*")
KEYWORD_VALUES = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
}


def write(table: Colors, title: str) -> bytes:
    """Plain ASCII with no range keywords, so that every editor reads it."""
    safe_title = re.sub(r"[^\w .,()+-]", "_", title, flags=re.ASCII)[:200]
    # Fixed-width digits are laid out as an array, which is far faster than formatting each row.
    values = table.transpose(2, 1, 0, 3).reshape(-1, 3, 1)
    millionths = np.rint(np.abs(values).clip(0, 9.99) * 1e6).astype(np.int32)
    text = np.full((len(values), 3, 10), ord(" "), np.uint8)
    digits = millionths // 10 ** np.arange(6, -1, -1, dtype=np.int32) % 10
    text[..., [1, 3, 4, 5, 6, 7, 8]] = digits + ord("0")
    text[..., :1] = np.where(values < 0, ord("-"), 0)
    text[..., 2], text[:, 2, 9] = ord("."), ord("\n")
    header = f'TITLE "{safe_title}"\nLUT_3D_SIZE {len(table)}\n'
    return header.encode() + text[text != 0].tobytes()


class Block(NamedTuple):
    """Lines that follow each other, not all of them blank."""

    first_line: int
    lines: list[str]

    def words(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the words of each line that has any."""
        for number, line in enumerate(self.lines, self.first_line):
            if words := line.split():
                yield number, words

    def rows(self) -> Colors:
        with suppress(ValueError):
            rows = np.loadtxt(self.lines, np.float32, comments=None, ndmin=2)
            if rows.shape[1] == 3 and np.isfinite(rows).all():
                return rows
        # Only a bad table gets here, to be read slowly for the number of the line at fault.
        return np.array([numbers(words, 3, number) for number, words in self.words()], np.float32)


def numbers(words: list[str], count: int, line: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) < 1e37 for value in values):
        text = " ".join(words)[:60]
        hint = " (use a decimal point, and spaces between numbers)" if "," in text else ""
        raise FileError(f"line {line}: expected {count} finite number(s), not {text!r}{hint}")
    return values


def read(data: bytes) -> Lut:
    if b"\0" in data[:64]:
        raise FileError("it is not a .cube file in ASCII or UTF-8, nor a LUT image")
    blocks = blocks_in(data)
    header, first_rows = header_in(blocks)
    length = size_in(header, "LUT_1D_SIZE", LARGEST_CURVE)
    size = size_in(header, "LUT_3D_SIZE", LARGEST_SIZE)
    if not length and not size:
        place = ""
        if first_rows:
            place = f" before line {first_rows.first_line}, where its header ends"
        raise FileError(f"it has no LUT_3D_SIZE or LUT_1D_SIZE{place}")
    rows = rows_in(itertools.chain([first_rows] if first_rows else [], blocks), length + size**3)
    table = rows[length:].reshape(size, size, size, 3).transpose(2, 1, 0, 3) if size else None
    domain = tuple(header.get("DOMAIN_MIN", UNIT[0])), tuple(header.get("DOMAIN_MAX", UNIT[1]))
    table_range = range_in(header, "LUT_3D_INPUT_RANGE", UNIT if length else domain)
    return Lut(
        table,
        table_range,
        rows[:length] if length else None,
        range_in(header, "LUT_1D_INPUT_RANGE", domain),
    )


def blocks_in(data: bytes) -> Iterator[Block]:
    """The lines without their comments, a few at a time, so that their number costs no memory."""
    file, first_line = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace"), 1
    while text := file.read(BLOCK_SIZE):
        rest_of_line = file.readline(LONGEST_LINE)
        line_ends = text.count("\n")
        if len(rest_of_line) == LONGEST_LINE:
            raise FileError(f"line {first_line + line_ends} is too long for a .cube file")
        text += rest_of_line
        if "#" in text:
            text = COMMENT.sub("", text)
        if text.strip():
            yield Block(first_line, text.split("\n"))
        first_line += line_ends + 1


def header_in(blocks: Iterator[Block]) -> tuple[dict[str, list[float]], Block | None]:
    """The keywords' values, and what is left of the block in which the rows begin."""
    header: dict[str, list[float]] = {}
    for block in blocks:
        for number, words in block.words():
            keyword = words[0].upper()
            if not keyword[0].isalpha():
                return header, Block(number, block.lines[number - block.first_line :])
            if keyword in header:
                raise FileError(f"line {number}: {keyword} is given twice")
            if keyword in KEYWORD_VALUES:
                header[keyword] = numbers(words[1:], KEYWORD_VALUES[keyword], number)
            elif keyword in ("LUT_IN_VIDEO_RANGE", "LUT_OUT_VIDEO_RANGE"):
                raise FileError(
                    f"line {number}: {keyword} is not supported; export a full-range LUT"
                )
            elif keyword != "TITLE":
                raise FileError(f"line {number}: {keyword[:40]!r} is not a .cube keyword")
    return header, None


def rows_in(blocks: Iterator[Block], expected: int) -> Colors:
    parts, count = [], 0
    for block in blocks:
        if count > expected:
            raise FileError(f"its size calls for {expected} rows, but it has over {count}")
        parts.append(block.rows())
        count += len(parts[-1])
    if count != expected:
        raise FileError(f"its size calls for {expected} rows, but it has {count}")
    return np.concatenate(parts)


def size_in(header: dict[str, list[float]], keyword: str, largest: int) -> int:
    if keyword not in header:
        return 0
    size = header[keyword][0]
    if size != math.floor(size) or not 2 <= size <= largest:
        raise FileError(f"{keyword} must be a whole number from 2 to {largest}, not {size:g}")
    return int(size)


def range_in(header: dict[str, list[float]], keyword: str, default: Range) -> Range:
    low, high = ((value,) * 3 for value in header[keyword]) if keyword in header else default
    if not all(first < last for first, last in zip(low, high, strict=True)):
        raise FileError("its input range must rise from the first value to the second")
    return low, high
