"""The page, as its user drives it."""

import shlex
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from benchmarks.browser import (
    CHROMIUM,
    PATIENCE,
    canvas_pixels,
    chromium,
    reduced,
    serving,
    wait_for,
)
from palette_bary import fit
from tests.helpers import (
    FAST,
    cli,
    contents,
    graded_set,
    load,
    photo,
    posix,
    rms,
    save,
    save_all,
    slow,
)

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"), posix]
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=PATIENCE)
UNLABELED = "all => all.filter(one => !(one.ariaLabel || one.labels.length || one.textContent))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tune(browser):
    @contextmanager
    def opened(*words):
        permissions = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(
            viewport={"width": 1280, "height": 800}, permissions=permissions
        )
        page, errors, addresses = context.new_page(), [], []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        with serving(*words, "--effort", "fast", "--device", "cpu") as (page.server, address):
            page.goto(address)
            wait_for(page, "final")
            yield page
        context.close()
        assert not errors and all(url.startswith(address) for url in addresses)

    return opened


def after(page, number):
    return canvas_pixels(page, f".tile:nth-child({number + 1}) .after")


def test_a_set_is_tuned_and_exported_as_it_was_shown(tune):
    paths = save_all(graded_set(3, shrink=1)[1])
    with tune("in") as page:
        equal = after(page, 1)
        # With the fit held back, what follows the weight is the blend.
        page.route("**/fit", lambda route: None)
        with page.expect_request("**/fit"):
            page.get_by_role("slider", name="Weight of 0.png").fill("5")
        expect(page.locator("#status")).to_contain_text("Live blend")
        blend = after(page, 1)
        page.unroute("**/fit")
        wait_for(page, "final")
        expect(page.locator("#status")).to_have_text("True fit")
        assert rms(blend, after(page, 1)) < 2.5 and rms(equal, after(page, 1)) > 5

        page.get_by_role("slider", name="Strength of the set").fill("0.8")
        page.get_by_role("slider", name="Strength of 2.png").fill("0.3")
        wait_for(page, "final")
        shown = [after(page, number) for number in range(3)]
        page.get_by_role("button", name="Export…").click()
        page.get_by_label("Save the palette").check(), page.get_by_label("Save a LUT").check()
        page.keyboard.press("Enter")
        expect(page.locator("#result")).to_have_text("3 written. The files are in recolored")
        for path, pixels in zip(paths, shown, strict=True):
            assert pixels.shape[1] < 600
            assert np.abs(reduced(Path("recolored", path.name), pixels) - pixels).max() <= 1

        page.keyboard.press("Escape")
        page.get_by_role("button", name="Copy command").click()
        expect(page.locator("#copy")).to_have_text("Copied")
        command = page.evaluate("navigator.clipboard.readText()")
        assert "--strength 0.8 --strength 2.png=0.3" in command and "-w 0.png=5" in command
        Path("recolored").rename("exported")
        assert cli(*shlex.split(command)[1:]).exit_code == 0
        assert contents("recolored") == contents("exported") and len(contents("exported")) == 7

        page.get_by_role("slider", name="Strength of the set").fill("0")
        page.get_by_role("button", name="Export…").click()
        page.keyboard.press("Enter")
        expect(page.locator("#existing")).to_contain_text("7 files")
        assert contents("recolored") == contents("exported")
        page.get_by_role("button", name="Replace", exact=True).click()
        expect(page.locator("#result")).to_be_visible()
        assert Path("recolored/0.png").read_bytes() == paths[0].read_bytes()


def test_the_keyboard_does_it_all_and_a_reload_keeps_it(tune):
    _, copies = graded_set(3)
    save_all(copies)
    with tune("in") as page:
        command = page.locator("#command")
        assert not page.locator("input, button").evaluate_all(UNLABELED)
        page.keyboard.down("o")
        expect(page.locator("#status")).to_have_text("Originals")
        expect(page.locator(".tile .after").first).to_be_hidden()
        page.keyboard.up("o")
        expect(page.locator(".tile .before").first).to_be_hidden()

        page.get_by_role("button", name="The mix of the three weights").focus()
        for _ in range(25):
            page.keyboard.press("ArrowUp")
        expect(command).to_contain_text("-w '*=0' -w 0.png=3")
        page.get_by_role("radio", name="Natural").press("ArrowRight")
        page.get_by_role("radio", name="Both").press("ArrowRight")
        page.get_by_label("Whites").press("Space")
        for flag in ("--exact", "--only color", "--keep white"):
            expect(command).to_contain_text(flag)
        for _ in range(3):
            page.keyboard.press("Control+z")
        expect(command).not_to_contain_text("--exact")
        page.keyboard.press("Control+Shift+z")
        page.get_by_role("button", name="Make 1.png the reference").press("Enter")
        expect(command).to_contain_text("match in --to in/1.png")

        page.reload()
        wait_for(page, "final")
        expect(page.get_by_role("radio", name="Exact")).to_be_checked()
        expect(page.get_by_role("slider", name="Weight of 0.png")).to_be_disabled()
        assert rms(after(page, 0), copies[1]) < 3
        page.get_by_role("button", name="Reset").press("Enter")
        expect(command).to_have_text("palette-bary average in --effort fast --device cpu")

        for number in range(3):
            page.get_by_role("slider", name=f"Weight of {number}.png").press("Home")
        expect(page.get_by_role("alert").first).to_have_text("At least one weight must be above 0.")
        page.keyboard.press("Control+z")
        wait_for(page, "final")
        page.server.kill()
        expect(page.get_by_role("alertdialog")).to_contain_text("The server has stopped")
        expect(page.get_by_role("alertdialog")).to_contain_text("=0")


def test_one_image_has_a_wipe_and_its_real_pixels(tune):
    large = photo("coffee", 1).repeat(3, 0).repeat(3, 1) // 3
    large += np.random.default_rng(0).integers(4, size=large.shape, dtype=np.uint8)
    mask = np.zeros(large.shape[:2], np.uint8)
    mask[:, 700:] = 255
    save(large, "dark.png", compress_level=1), save(mask, "mask.png"), save(photo(), "to.png")
    words = ["dark.png", "--to", "to.png", "--apply-mask", "mask.png"]
    for output, extra in (("smooth", []), ("plain", ["--no-smooth"])):
        assert (
            cli(
                "match", *words, "--effort", "fast", "--device", "cpu", "-o", output, *extra
            ).exit_code
            == 0
        )
    with tune(*words) as page:
        expect(page.get_by_role("slider", name="Weight")).to_have_count(0)
        page.get_by_role("button", name="Open dark.png").press("Enter")
        page.keyboard.press("Tab"), page.keyboard.press("Home")
        assert (
            page.locator("#stage").evaluate("stage => stage.style.getPropertyValue('--wipe')")
            == "0%"
        )
        expect(page.locator("#position")).to_contain_text("1800 × 1200")  # noqa: RUF001
        with page.expect_response("**/after?*left*"):
            page.keyboard.press("z")
        with page.expect_response("**/after?*left=0&top=0*"):
            page.mouse.move(100, 200), page.mouse.down(), page.mouse.move(900, 700), page.mouse.up()
        wait_for(page, "final")
        shown = canvas_pixels(page, "#after-layer canvas")
        corner = np.s_[: shown.shape[0], : shown.shape[1]]
        assert page.locator("#after-layer canvas").last.bounding_box()["width"] == shown.shape[1]
        assert np.array_equal(canvas_pixels(page, "#before-layer canvas"), large[corner])
        assert np.array_equal(shown, load("smooth/dark.png")[corner])
        assert not np.array_equal(shown, load("plain/dark.png")[corner])

        # The draft, too, keeps to the mask.
        page.route("**/after?*", lambda route: None)
        page.get_by_role("slider", name="Strength of dark.png").fill("0.5")
        wait_for(page, "fit")
        halfway = load("plain/dark.png") / 2 + large / 2
        assert rms(canvas_pixels(page, "#after-layer canvas"), halfway[corner]) < 1.5
        page.unroute("**/after?*")
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="Open dark.png")).to_be_focused()


@slow
def test_a_large_set_scrolls_and_its_odd_files_are_only_text(tune):
    paths = save_all(graded_set(70, shrink=8)[1])
    paths[1].write_bytes(paths[1].read_bytes()[:300])
    name = "0<img src=x onerror=alert(1)>'$(x)\u202e.png"
    paths[2].rename(Path("in", name))
    with tune("in") as page:
        expect(page.locator(".tile[data-state=error]")).to_contain_text("The PNG is truncated")
        label = name.replace("\u202e", "\\u202e")
        expect(page.get_by_text(label)).to_have_count(1)
        assert page.locator("img").count() == 0
        page.get_by_role("slider", name=f"Strength of {label}").fill("0.5")
        expect(page.locator("#command")).to_contain_text("=0.5")
        assert f"{name}=0.5" in shlex.split(page.locator("#command").text_content())

        last = page.locator(".tile").last
        expect(last).to_have_attribute("data-state", "loading")
        last.scroll_into_view_if_needed()
        expect(last).to_have_attribute("data-state", "final")
        expect(page.locator(".tile").first).to_have_attribute("data-state", "loading")
        assert np.array_equal(after(page, 69), fit("in", **FAST)[-1].apply(load(paths[69])))
