import shutil

import pytest
from playwright.sync_api import sync_playwright

from hixdr.outputs.html import FINDINGS_SHOWN, INCIDENTS_DETAILED, LINES_SHOWN, write_report
from tests.conftest import require
from tests.outputs.factories import HOSTILE, make_finding, make_hostile_result, make_incident, make_result, origin

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*OFFLINE, "--disable-gpu"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def show(page, tmp_path):
    def opened(result, line="1772614800.0\tCx1\t10.0.0.5"):
        write_report(tmp_path / "report.html", result, lambda origins: dict.fromkeys(origins, line))
        page.goto((tmp_path / "report.html").as_uri())

    return opened


def test_the_report_shows_the_story_the_reasons_and_the_original_lines(page, show):
    show(make_result(make_incident()))

    text = page.inner_text("body")
    assert "1,200 records in 1 file" in text
    assert "No other host talks to it." in text
    assert "hixdr would block 203.0.113.9." in text
    assert page.locator(".level .amount, .step .amount").all_inner_texts() == ["-4.00", "+8.25", "-0.75", "+3.50"]
    assert page.inner_text("figcaption") == "zeek/conn.log:17"
    assert page.inner_text("pre") == "1772614800.0\tCx1\t10.0.0.5"


def test_bars_are_drawn_to_scale(page, show):
    show(make_result(make_incident()))

    raising, lowering = (page.locator(f"rect.{tone}").bounding_box() for tone in ("for", "against"))
    track, episode = (page.locator(f".ranked {part}").bounding_box() for part in (".track", "rect"))
    assert raising["width"] / lowering["width"] == pytest.approx(8.25 / 0.75, rel=0.02)
    assert episode["width"] / track["width"] == pytest.approx(6 / 8, rel=0.02)


def test_hostile_text_loads_nothing_runs_nothing_and_links_nowhere(page, show):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    show(make_hostile_result(), line=HOSTILE)

    assert requests == [page.url]
    assert complaints == []
    assert page.title().startswith("hixdr report")
    assert page.locator("script, img, [href]:not([href^='#'])").count() == 0
    assert "<script>document.title='ran'</script>" in page.inner_text(".lead")
    assert r"{{7*7}} \x1b[2J" in page.inner_text("pre")
    assert page.text_content("html").replace("\n", "").isprintable()


def test_the_policy_stops_a_script_even_if_one_got_into_the_page(page, show, tmp_path):
    show(make_result())
    report = tmp_path / "report.html"
    report.write_text(report.read_text().replace("<main>", "<script>document.title='ran'</script><main>"))

    page.reload()

    assert page.locator("script").count() == 1
    assert page.title() != "ran"


@pytest.mark.parametrize("width", [340, 1280])
def test_nothing_sticks_out_sideways(page, show, width):
    page.set_viewport_size({"width": width, "height": 800})

    show(make_hostile_result(), line="x" * 100_000)

    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_dark_mode_is_for_screens_and_paper_gets_the_folded_lines(page, show):
    show(make_result(make_incident(findings=(make_finding(), make_finding(id="f2")))))
    ink, lines = "getComputedStyle(document.body).color", "[...document.querySelectorAll('pre')]"
    light = page.evaluate(ink)

    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != light
    assert page.evaluate(f"{lines}.map(line => line.checkVisibility())") == [True, False]

    page.emulate_media(media="print")
    assert page.evaluate(ink) == light
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "light"
    assert page.evaluate(f"{lines}.map(line => line.checkVisibility())") == [True, True]


def test_a_quiet_day_says_so(page, show):
    show(make_result(hidden=2))

    assert page.inner_text("h1") == "No incidents of medium severity or above: nothing to read"
    assert "2 lower incidents are hidden" in page.inner_text("body")


def test_a_huge_result_is_capped_says_so_and_keeps_the_rare_kind(page, tmp_path):
    scans = [make_finding(kind="scan", evidence=tuple(origin(0, 9 * n + k) for k in range(9))) for n in range(3000)]
    crowded = make_incident(findings=(*scans, make_finding(kind="login_after_guessing", evidence=())))
    asked = []

    def originals(origins):
        asked.append(list(origins))
        return {}

    write_report(tmp_path / "report.html", make_result(crowded, *[make_incident(findings=())] * 999), originals)
    page.goto((tmp_path / "report.html").as_uri())

    text = page.inner_text("body")
    assert [len(origins) for origins in asked] == [(FINDINGS_SHOWN - 1) * LINES_SHOWN]
    assert page.locator("article").count() == INCIDENTS_DETAILED
    assert "Of 1,000 incidents" in text and f"Showing {FINDINGS_SHOWN} of 3,001 findings" in text
    assert "Login after guessing" in text
    assert "could not be read again" in text


def test_the_site_chart_ranks_features_by_their_mean_weight(page, show):
    show(make_result(make_incident(), make_incident(attributions=())))

    chart = page.locator("section", has_text="What weighs most across the site")
    assert chart.locator(".amount").all_inner_texts() == ["4.12", "0.38"]
    assert "calls are evenly spaced" in chart.inner_text()
