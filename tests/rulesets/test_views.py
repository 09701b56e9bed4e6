"""The audit in a terminal and in a browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests import logs
from tests.conftest import require
from tests.outputs.test_html import OFFLINE
from tests.rulesets.factories import HOSTILE, group, host_rule, signature


@pytest.fixture
def hostile_site(rule_folder):
    """Faults, duplicates and noise, with hostile text in a file name, a rule and a log."""
    twins = "".join(signature(sid, HOSTILE + "x" * 300, f'content:"{sid // 2}";') for sid in range(2, 502))
    folder = rule_folder({"<img src=x>\x1b.rules": twins + signature("x"), "a.xml": group(host_rule(500))})
    alerts = [logs.wazuh(at, id="500") for at in range(0, 4 * logs.HOUR, 70)]
    for alert in alerts:
        alert["document"]["agent"]["name"] = HOSTILE
    return logs.write(folder, alerts)


def test_the_table_is_short_and_obeys_no_text(hixdr, hostile_site):
    table = hixdr("rules", "audit", hostile_site).out

    assert "1 fault in 501 rules." in table
    assert "Duplicates  first 3 of 250" in table
    assert '\n  <rule id="110000" level="1">\n' in table
    assert table.replace("\n", "").isprintable() and r"[bold]\x1b[2J" in table
    assert table.count("\n") < 100


def test_the_report_shows_all_parts_and_runs_and_loads_nothing(hixdr, hostile_site, tmp_path):
    require(shutil.which("chromium"), "chromium")
    result = hixdr("rules", "audit", hostile_site, "--report", tmp_path / "audit.html", "--format", "json")
    [line] = [each for each in result.incidents if each["type"] == "tuning"]
    requests, complaints = [], []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 340, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((tmp_path / "audit.html").as_uri())
        page.click("text=Paste at the end")

        assert page.inner_text("h1") == "1 fault in 501 rules"
        assert "sid must be a number" in page.inner_text("#broken_rule")
        assert "<script>document.title='ran'</script>" in page.inner_text("#duplicate")
        assert "The first 200 are listed" in page.inner_text("#duplicate")
        assert line["text"] in page.inner_text("pre")
        assert "Initial access" in page.inner_text("#coverage")
        assert (requests, complaints) == ([page.url], [])
        assert page.locator("script, img, [href]:not([href^='#'])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
