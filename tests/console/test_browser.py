"""The real command, on a scan's state, in Chromium."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from hixdr.store import incidents, ledger, marks, verdicts
from hixdr.store.database import Store
from tests import behaviours, logs
from tests.conftest import ROOT, require
from tests.console.conftest import PASSWORD, propose
from tests.running import Running, eventually

MARKUP = "a<img src=x onerror=alert(1)>\"'</title>{{7*7}}"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*OFFLINE, only_loopback])


@contextmanager
def console(browser, state):
    """Its first account is made, and no page may complain or ask anything of another place."""
    command = [sys.executable, "-m", "hixdr", "console", "--state", state, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            invitation = server.stdout.readline().split()[1]
            address, trouble = invitation.partition("/welcome")[0], []
            with browser.new_context(base_url=address) as context:
                page = context.new_page()
                page.set_default_timeout(PATIENCE)
                page.on("pageerror", lambda error: trouble.append(error))
                page.on("dialog", lambda dialog: trouble.append(dialog.message))
                page.on("console", lambda said: "status of 40" in said.text or trouble.append(said.text))
                page.on("request", lambda asked: asked.url.startswith(address) or trouble.append(asked.url))
                page.goto(invitation)
                page.get_by_label("Name").fill("dana")
                page.get_by_label("Password").fill(PASSWORD)
                press(page, "Enter")
                yield page
            assert trouble == []
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def press(page, *keys):
    """The last of them loads a page."""
    with page.expect_event("load"):
        for key in keys:
            page.keyboard.press(key)


def click(page, name, confirm=None, role="button"):
    with page.expect_event("load"):
        page.get_by_role(role, name=name).first.click()
        if confirm:
            page.locator("dialog[open]").get_by_role("button", name=confirm).click()


def test_an_analyst_works_through_the_example(browser, hixdr, tmp_path):
    state = tmp_path / "state"
    hixdr("scan", ROOT / "examples", "--state", state)
    with Store(state) as store, console(browser, state) as page:
        attack, *low = (stored.incident.id for stored in incidents.queue(store, "low", every_status=True))
        block, isolation = propose(store, attack), propose(store, attack, "isolate_host", "10.20.1.10")
        rows, chosen = page.locator("#queue article"), page.locator(".chosen")
        expect(rows).to_have_count(1)
        with page.expect_event("load"):
            page.get_by_label("Severity").select_option("low")
        expect(rows).to_have_count(1 + len(low))

        # The keys alone: close one and undo that, then call it false.
        page.keyboard.press("j")
        noise = chosen.get_attribute("data-id")
        press(page, "c")
        expect(rows).to_have_count(len(low))
        press(page, "z")
        assert incidents.load(store, noise).status == "open"
        page.keyboard.press("/")
        press(page, *noise, "Enter")
        press(page, "f", *"cat-flap", "Enter")
        assert (incidents.load(store, noise).status, verdicts.on(store, noise).note) == ("false", "cat-flap")
        expect(page.locator("main")).to_contain_text("Nothing matches")

        press(page, "1")
        press(page, "Enter")
        for text in (
            "114 failures",
            "Who talked to whom",
            "With all the evidence",
            "would be low",
            "What to check next",
        ):
            expect(page.locator("main")).to_contain_text(text)
        expect(page.locator(".graph")).to_contain_text("203.0.113.66")
        expect(page.locator("details[open] pre").first).to_contain_text("10.20.1.10")
        press(page, "a")
        click(page, "Reject", "Reject")
        click(page, "Approve", "Approve")
        assert [ledger.load(store, one.id).status for one in (block, isolation)] == ["intended", "rejected"]
        with page.expect_event("load"):
            page.locator("#response").get_by_role("button", name="Undo").click()
            page.keyboard.press("Enter")
        assert ledger.load(store, block.id).ends_as == "undone"
        press(page, "t", "Enter")
        click(page, "Hold", "Hold")
        with page.expect_download() as download:
            page.get_by_role("button", name="Export evidence").click()
            page.locator("dialog[open]").get_by_role("button", name="Export").click()
        assert "by dana" in hixdr("evidence", "verify", download.value.path()).out
        press(page, "c")
        for text in ("Found", "Acknowledged", "Action rejected", "True-positive", "Held", "Exported", "Closed"):
            expect(page.locator("#history")).to_contain_text(text)

        click(page, "10.20.1.10", role="link")
        peers = page.locator("section", has=page.get_by_role("heading", name="Peers"))
        expect(peers.locator("circle")).to_contain_text(["12:30"])
        press(page, "2")
        expect(page.locator("main")).to_contain_text("These are what hixdr would have done")
        press(page, "3")
        asked = page.locator("article").count()
        click(page, "Harmless", "Answer")
        expect(page.locator("article")).to_have_count(asked - 1)
        press(page, "4")
        click(page, "Expire", "Set")
        assert marks.listed(store)[0].until
        page.get_by_role("button", name="Widen").first.click()
        page.keyboard.press("Escape")
        while marks.listed(store):
            click(page, "Take back", "Take back")
        assert incidents.load(store, noise).status == "open"
        press(page, "6")
        expect(page.locator("#verdicts")).to_contain_text("100%")
        expect(page.locator("#sources")).to_contain_text("Wazuh")

        click(page, "Log out")
        page.goto(f"/incidents/{attack}")
        page.get_by_label("Name").fill("dana")
        page.get_by_label("Password").fill("not the password")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Enter")
        expect(page.locator(".incident")).to_contain_text(attack)
    assert hixdr("evidence", "check", "--state", state).status == 0


def test_a_running_service_carries_out_what_is_approved_and_lifts_what_is_undone(browser, hixdr, tmp_path):
    service, orders, now = Running(tmp_path), tmp_path / "orders.json", time.time() - logs.NOON
    rules, ends = ROOT / "tests" / "respond" / "rules", {"src": logs.STRANGER, "dst": logs.SERVER, "port": 80}
    service.configure(response={"mode": "approve", "wazuh_orders": str(orders)}, soft_rules=[str(rules)])
    for number in range(60):
        call = logs.conn(now - 60 + number, **ends, service="http")
        asked = logs.http(0, "shop.test", **ends, url=f"/{number}", status=404)
        service.append([call, asked | {name: call[name] for name in ("ts", "uid", "sport")}])
    service.start()
    try:
        with Store(service.state) as store, console(browser, service.state) as page:
            (action, *_) = eventually(lambda: ledger.listing(store, ["pending"]))
            press(page, "6")
            expect(page.locator(".tiles")).to_contain_text("running")
            press(page, "2")
            assert not orders.exists() or action.target not in orders.read_text()

            click(page, "Approve", "Approve")
            eventually(lambda: ledger.load(store, action.id).status == "active")
            assert action.target in orders.read_text()

            page.goto(f"/incidents/{action.incident}")
            click(page, "Undo", "Undo")
            eventually(lambda: ledger.load(store, action.id).status == "undone")
        hixdr("evidence", "export", action.incident, "--state", service.state, "--output", tmp_path / "case.zip")
        assert hixdr("evidence", "verify", tmp_path / "case.zip").status == 0
    finally:
        service.end(signal.SIGKILL)


def test_markup_in_a_domain_a_url_or_a_user_name_shows_as_text_on_every_page(browser, hixdr, tmp_path):
    site, state = f"{MARKUP}.example.net", tmp_path / "state"
    calls = behaviours.beacon(port=80, service="http")
    requests = [
        logs.http(0, site, url=f"/{MARKUP}") | {name: call[name] for name in ("ts", "uid", "sport")} for call in calls
    ]
    grave = logs.wazuh(9, level=13, text=MARKUP, url=MARKUP)
    guesses = [behaviours.failed_login(at, MARKUP) for at in range(40)]
    guesses += [logs.wazuh(41, groups=("authentication_success",), srcip=logs.STRANGER, dstuser=MARKUP)]
    for alert in (grave, *guesses):
        alert["document"]["agent"]["name"] = MARKUP
    logs.write(tmp_path / "logs", [*calls, *requests, grave, *guesses], "json")
    found = hixdr("scan", tmp_path / "logs", "--state", state, "--format", "json").incidents
    with Store(state) as store:
        for one in found:
            propose(store, one["id"], "disable_account", MARKUP, reason=MARKUP)
            verdicts.give(store, one["id"], False, "alice", MARKUP)
    stories = [f"/incidents/{one['id']}" for one in found]
    assert any("<img" in domain for one in found for domain in one["domains"])
    assert any("<img" in (finding["user"] or "") for one in found for finding in one["findings"])

    with console(browser, state) as page:
        page.set_viewport_size({"width": 360, "height": 800})
        for path in (
            "/?status=all",
            *stories,
            "/actions",
            "/marks",
            "/hosts",
            f"/host?name={logs.SERVER}",
            "/host?name=<img src=x",
        ):
            page.goto(path)
            assert "<img src=x" in page.inner_text("main").lower(), path
            assert page.locator("img, [onerror], body script, a:not([href^='/'], [href^='#'])[href]").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        light = page.evaluate("getComputedStyle(document.body).color")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).color") != light
