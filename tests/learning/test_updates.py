import shutil

import pytest
import torch

from hixdr.config.learning import LearningSettings
from hixdr.errors import HixdrError
from hixdr.learn.update.training import robust_loss
from hixdr.models.bundle import SHIPPED, copy_bundle, save_model
from hixdr.service import updates
from hixdr.store import chain, versions
from hixdr.store.database import Store
from tests.behaviours import beacon, times
from tests.logs import DAY, HOUR, STRANGER, conn
from tests.running import eventually

PASSED = versions.Trial(400, (390, 389), 900, (9, 8), 3, (3, 3), 12, (12, 2))
AUTOMATIC = LearningSettings(promote="automatic")


def agents(first, start=0):
    """The same program on five machines, each connected to a relay of its own."""
    session = {"port": 4801, "duration": 5 * HOUR, "service": None}
    return [conn(start, f"10.0.4.{n}", f"198.18.{n}.1", **session) for n in range(first, first + 5)]


def add_version(site, trial=PASSED):
    with Store(site.state, create=True) as store:
        copy_bundle(SHIPPED, site.state / "draft")
        return versions.add(store, site.state / "draft", trial, "ann").number


def statuses(site):
    return {version["number"]: version["status"] for version in site.listed("models")}


def test_an_update_learns_the_verdicts_runs_in_shadow_and_judges_only_once_promoted(site, monkeypatch):
    site.mark(agents(0))
    monkeypatch.setattr(updates, "_ANY_TIME", 5)
    job = updates.Updates(LearningSettings())
    with Store(site.state) as store:
        job.turn(store)
        eventually(lambda: job.turn(store) or versions.listed(store), 1200)
        assert not updates.is_due(store, LearningSettings())
    job.close()
    attack = beacon(start=3 * DAY, port=4444)

    assert [len(site.scan(records)) for records in (agents(10, 2 * DAY), attack)] == [1, 1]
    candidate, _ = site.listed("models")
    assert (candidate["status"], candidate["who"], candidate["faults"]) == ("shadow", "hixdr", [])
    assert candidate["shadow"] == {"hours": 6.25, "both": 1, "only_current": 5, "only_candidate": 0}

    site("models", "promote")
    assert [len(site.scan(records)) for records in (agents(20, 2 * DAY), attack)] == [0, 1]
    site("models", "rollback")
    assert len(site.scan(agents(30, 2 * DAY))) == 1


def test_with_no_verdict_there_is_no_update(site):
    site.scan(beacon())

    assert "nothing to learn from" in site("models", "update").err
    with Store(site.state) as store:
        assert not updates.is_due(store, LearningSettings())


def test_rollbacks_go_back_one_version_at_a_time_and_are_on_record(site):
    for _ in range(2):
        add_version(site)
        site("models", "promote")
    assert statuses(site) == {2: "current", 1: "earlier", 0: "earlier"}

    assert [site("models", "rollback").out.split()[1] for _ in range(2)] == ["1", "0"]

    assert statuses(site) == {2: "dropped", 1: "dropped", 0: "current"}
    with Store(site.state) as store:
        said = [entry.what for entry in chain.entries(store, "subject = 'versions'")]
    assert said == ["trained", "promoted"] * 2 + ["rolled back"] * 2


def test_a_candidate_that_forgets_attacks_or_is_damaged_cannot_be_promoted(site):
    damaged = add_version(site)
    (site.state / "models" / str(damaged) / "hybrid.onnx").write_bytes(b"")
    forgetful = add_version(site, versions.Trial(**vars(PASSED) | {"attacks_found": (390, 385)}))

    assert "5 fewer of the known attacks" in site("models", "promote", forgetful).err
    assert "checksum" in site("models", "promote", damaged).err
    assert statuses(site) == {forgetful: "failed", damaged: "shadow", 0: "current"}
    assert len(site.scan(beacon())) == 1
    assert statuses(site)[damaged] == "dropped"


def test_a_version_is_set_aside_when_the_models_under_it_change(site, tmp_path):
    add_version(site)
    site("models", "promote")
    shutil.rmtree(site.state / "models")
    copy_bundle(SHIPPED, newer := tmp_path / "newer")
    save_model(newer, "notes.txt", b"newer", {})

    assert len(site.scan(beacon(), "--models", newer)) == 1
    assert [version.get("stale") for version in site.listed("models")] == [True, None]


def test_promotion_is_automatic_only_if_asked_for_and_after_the_time_in_shadow(site):
    add_version(site)

    def status_after(settings):
        with Store(site.state) as store:
            updates.promote_if_ready(store, settings)
            return versions.load(store, 1).status

    assert status_after(AUTOMATIC) == "shadow"
    site.scan(beacon())
    assert status_after(LearningSettings()) == "shadow"
    assert status_after(AUTOMATIC) == "current"


def test_an_update_that_fails_shows_its_cause(site, monkeypatch):
    site.mark(agents(0))
    monkeypatch.setattr(updates, "_ANY_TIME", 5)
    job = updates.Updates(LearningSettings())
    with Store(site.state) as store:
        store.folder = site.state / "gone"
        with pytest.raises(HixdrError, match="holds no state"):
            eventually(lambda: job.turn(store), 600)
        assert not updates.is_due(store, LearningSettings())
    job.close()


def test_an_incredible_label_pulls_less_than_a_doubtful_one():
    margins = torch.tensor([-9.0, -2.0], requires_grad=True)

    robust_loss(margins, 0.05).backward()

    assert abs(margins.grad[0]) < abs(margins.grad[1]) / 50


def test_an_upload_that_grows_for_days_stays_on_record_and_is_asked_about(site):
    moments = list(times(HOUR / 2, 7 * DAY, 0.9))
    sizes = [int(2e9 * (4 / 3) ** min((at - 6 * DAY) / (6 * HOUR), 0)) for at in moments]
    records = [conn(at, sent=size, received=size // 100, duration=60) for at, size in zip(moments, sizes, strict=True)]

    found = site.scan(records, "--min-severity", "low")

    assert {"bulk_upload", "surge"} <= {finding["kind"] for incident in found for finding in incident["findings"]}
    assert any(STRANGER in question["summary"] for question in site.listed("questions"))
