"""Spells a job as the command that does the same."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from palette_bary.files.paths import PathLike
from palette_bary.pipeline.options.by_name import THE_REST
from palette_bary.pipeline.options.checking import declared
from palette_bary.pipeline.options.declarations import Option, Settings


def command_for(
    job: str, inputs: Sequence[PathLike], to: Sequence[PathLike], options: Mapping[str, Any]
) -> str:
    """Quoted for this system's shell, and without the options that have their defaults."""
    words = ["palette-bary", job, *map(as_argument, inputs)]
    for target in to:
        words += ["--to", as_argument(target)]
    for name, _, option in declared(Settings):
        if option.help and options.get(name, option.default) != option.default:
            words += words_for(name, options[name], option)
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def words_for(name: str, value: Any, option: Option) -> Iterator[str]:
    flag, _, opposite = option.flags_for(name)[0].partition("/")
    if isinstance(value, bool):
        yield flag if value else opposite
    elif isinstance(value, Mapping):
        for key, number in value.items():
            is_plain = key == THE_REST and name == "strength"
            yield from (flag, text_of(number) if is_plain else f"{key}={text_of(number)}")
    else:
        for entry in value if isinstance(value, list | tuple) else [value]:
            yield from (flag, text_of(entry))


def text_of(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_argument(path: PathLike) -> str:
    """Never to be taken for an option."""
    text = os.fspath(path)
    return os.path.join(os.curdir, text) if text.startswith("-") else text
