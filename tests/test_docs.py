import re

import pytest

from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_in(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_and_anchors_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_in(target), link


def test_every_picture_is_shown():
    text = "".join(prose_of(page) for page in PAGES)
    assert not [path for path in ROOT.glob("docs/images/*") if f"images/{path.name})" not in text]


def test_the_guides_advise_only_real_options():
    """The reference is itself held to the commands, in tests/cli."""
    real = set(FLAG.findall((ROOT / "docs/cli.md").read_text("utf-8")))
    for page in ROOT.glob("docs/guides/*.md"):
        assert set(FLAG.findall(page.read_text("utf-8"))) <= real, page.name
