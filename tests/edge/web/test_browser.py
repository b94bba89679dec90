"""An operator's day in Chromium, against the real daemon and a real broker."""

import threading

import pytest
from playwright.sync_api import expect

from sproutwatch.analysis.analyze import AnalysisOptions
from sproutwatch.analysis.count import count_photos
from sproutwatch.config import WebConfig
from sproutwatch.store.state import Setup
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.model import Model
from sproutwatch.web.app import make_server
from sproutwatch.web.listening import open_socket, page_address
from sproutwatch.web.site import Site
from support.broker import Subscriber, wait_for
from support.browser import DESKTOP, PHONE, chromium
from support.command import read_csv
from support.page import with_page
from support.rig import RigProcess
from support.sown_photos import sow

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page, which must raise no error and ask no other server for anything."""
    pages, faults = [], []

    def open_page(address, **device):
        page = browser.new_page(**device)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def address(site):
    listener = open_socket(WebConfig(port=0), None)
    threading.Thread(target=make_server(site, listener, None).run, daemon=True).start()
    return page_address(listener)


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def tap(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def go(page, tab):
    page.get_by_role("navigation").get_by_role("link", name=tab).click()
    expect(page.locator("nav [aria-current]")).to_have_text(tab)
    expect(page.locator("main h1").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def set_up(page):
    go(page, "Set-up")
    expect(page.locator("circle[data-dish]")).to_have_count(2)
    tap(page, "Stop the experiment")  # the one that the rig opened by itself
    tap(page, "Top right")
    assert float(page.locator("[data-dish=A1]").get_attribute("cx")) > 648
    page.get_by_label("Diameter in mm").fill("90")
    page.get_by_label("Name").fill(MARKUP)
    expect(page.locator("#toast")).to_have_text("Dishes are 90 mm across")
    page.get_by_label("Planned length").fill("7")
    page.get_by_label("A1 treatment").fill(MARKUP)
    page.get_by_label("A1 lot").fill("L7")
    tap(page, "Fill lot down")
    tap(page, "Start")


def test_set_up_watch_correct_and_download_on_a_phone(visit, mosquitto, tmp_path):
    with RigProcess(tmp_path, mosquitto.port, grid=(2, 1)) as rig, Subscriber(mosquitto) as heard:
        rig.feed(0)
        address = with_page(rig, **{"web.password": "secret"})
        rig.wait_until_analysed()
        page = visit(address, **PHONE, http_credentials={"username": "", "password": "secret"})
        set_up(page)
        expect(page.locator("h1")).to_have_text(MARKUP)
        rig.feed(1, 5, 10, 20, 30, 40, 45, 50)
        rig.wait_until_analysed()
        results = rig.results()
        assert results.experiment.planned_s == 7 * 86400
        assert results.dishes[0].mm_per_px == pytest.approx(90 / 600, rel=0.05)
        count = results.dishes[0].germinated_count
        expect(page.locator(".dish").first).to_contain_text(f"{count} of 10")
        expect(page.locator(".dish").first).to_contain_text(MARKUP)

        page.locator(".dish").first.tap()
        seed = next(seed for seed in results.dishes[0].seeds if seed.germinated)
        page.locator(f".picture.large [data-mark='{seed.number - 1}'] .target").tap()
        settle(page)
        expect(page.locator("h1")).to_have_text(f"A1, seed {seed.number}")
        assert heard.wait_for("/A1/state", capture=8)["germ_percent"] == 10 * count
        tap(page, "Never")
        wait_for(lambda: heard.json("/A1/state")[-1]["germ_percent"] == 10 * (count - 1), "MQTT")

        go(page, "Downloads")
        with page.expect_download() as download:
            page.get_by_role("link", name="dishes.csv").click()
        first, second = read_csv(download.value.path())
        assert (first["germinated"], first["treatment"]) == (str(count - 1), MARKUP)
        assert second["lot"] == "L7"

        go(page, "Set-up")
        tap(page, "Stop the experiment")
        tap(page, "Repeat the last set-up")
        expect(page.get_by_label("A2 lot")).to_have_value("L7")
        summary = heard.wait_for(f"/summary/{results.experiment.id}", running=False)
        assert summary["dishes"][0]["germinated"] == count - 1
        rig.kill()
        expect(page.get_by_text("The rig does not answer")).to_be_visible()


def test_reviewing_with_keys(visit, address):
    page = visit(address, **DESKTOP)
    go(page, "Review")
    expect(page.locator("h1")).to_have_text("A2, seed 3")
    press(page, "5")  # three frames before the last
    expect(page.locator("#progress")).to_have_text("1 of 10 reviewed")
    expect(page.locator("#toast")).to_contain_text("21.0")
    press(page, "u")
    expect(page.locator("#call")).to_have_text("Germinated between 23.0 h and 24.0 h")
    press(page, "x")
    press(page, "a")
    expect(page.locator("#progress")).to_have_text("2 of 10 reviewed")

    box = page.locator(".picture.large").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + 0.92 * box["height"])
    settle(page)
    expect(page.locator("h1")).to_contain_text("add a missed seed")
    press(page, "4")  # only narrows the span
    expect(page.locator("#progress")).to_have_text("2 of 10 reviewed")
    press(page, "4")
    expect(page.locator("#progress")).to_have_text("3 of 11 reviewed")


def test_a_blind_audit(visit, address):
    page = visit(address, **PHONE)
    go(page, "Audit")
    page.get_by_label("Seeds to draw").fill("3")
    tap(page, "Draw")
    for _ in range(3):
        shown = [tile.get_attribute("data-frame") for tile in page.locator(".tile").all()]
        assert shown == ["1", "4", "8", "11", "15", "18", "22", "25"]
        assert not page.locator(".onset, .after").count()
        tap(page, "Never")
    expect(page.locator("h1")).to_have_text("Audit of 3 seeds")


def test_dragging_an_outline(visit, address, store):
    page = visit(address, **DESKTOP)
    go(page, "Set-up")
    rim = page.locator("[data-dish=A1]")
    x, scale = (
        float(rim.get_attribute("cx")),
        page.locator(".preview").bounding_box()["width"] / 1248,
    )
    rim.click()
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(320, 300)
    page.mouse.up()
    page.get_by_role("slider").fill("280")
    tap(page, "Keep outline")
    chosen = Setup.read(store).choices
    assert chosen["placed"][0][::2] == [pytest.approx(x + 20 / scale, abs=1.5), 280]
    page.locator(".rim.placed").click()
    tap(page, "Find automatically")
    expect(page.locator(".rim.placed")).to_have_count(0)


def test_rejecting_a_seed_by_key_and_taking_that_back(visit, address):
    page = visit(address, **DESKTOP)
    go(page, "Review")
    expect(page.locator("h1")).to_have_text("A2, seed 3")
    press(page, "d")
    expect(page.locator("#toast")).to_contain_text("not a seed")
    go(page, "Live")
    expect(page.locator(".dish").last).to_contain_text("2 of 4")
    page.locator(".dish").last.click()
    page.locator(".picture.large [data-mark='2'] .target").click()
    expect(page.locator("#call")).to_contain_text("Not a seed")
    tap(page, "Forget what was said")
    expect(page.locator("#call")).to_contain_text("Germinated between")


def test_a_counted_photo_is_reviewed_without_a_word_of_time(visit, tmp_path):
    photo = tmp_path / "plate.jpg"
    photo.write_bytes(encode_jpeg(sow((400, 200), [(100, 100), (300, 100)], 40, [0, 0])))
    store = count_photos({photo.name: photo}, tmp_path / "out", Model(), AnalysisOptions())
    listener = open_socket(WebConfig(port=0), None)
    threading.Thread(target=make_server(Site(store), listener, None).run, daemon=True).start()
    page = visit(page_address(listener))
    expect(page.locator("#call")).to_have_text("Not germinated")
    expect(page.locator(".reviewing")).not_to_contain_text("0.0 h")
    press(page, "g")
    expect(page.locator(".reviewing")).to_contain_text("1 of 2")
