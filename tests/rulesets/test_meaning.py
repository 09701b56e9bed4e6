"""What the shipped models read into descriptions, and the choice of another encoder."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

from hixdr.errors import HixdrError
from hixdr.learn.encoder import TEACHER
from hixdr.learn.labels import THREATS
from hixdr.rulesets.meaning import THEMES, FullEncoder, Meaning, SmallEncoder
from tests.conftest import require
from tests.rulesets.factories import HOSTILE, group, host_rule, signature

DESCRIPTIONS = yaml.safe_load(Path(__file__).with_name("descriptions.yaml").read_bytes())
EVERY = [text for texts in DESCRIPTIONS.values() for text in texts]
LIKELY = 0.7


@pytest.fixture(scope="module")
def meaning():
    return Meaning()


def test_a_custom_rule_about_mimikatz_is_credential_theft(meaning):
    [read] = meaning.read(["Mimikatz seen on host"]).to_dicts()

    assert [theme for theme in THEMES if read[theme] >= LIKELY] == ["credential_theft"]
    assert read["technique"] == "T1003"


@pytest.mark.parametrize("theme", THEMES)
def test_most_descriptions_get_their_theme(meaning, theme):
    assert (meaning.read(DESCRIPTIONS[theme])[theme] >= LIKELY).mean() >= 0.7


def test_no_threat_is_read_into_harmless_text(meaning):
    read = meaning.read(DESCRIPTIONS["harmless"] + DESCRIPTIONS["housekeeping"])

    assert read.select(THREATS).to_numpy().max() < LIKELY
    assert read["technique"].is_null().all()


def test_a_text_reads_the_same_in_any_company(meaning):
    assert meaning.read(EVERY).equals(pl.concat(meaning.read([text]) for text in EVERY))


def test_any_text_has_an_embedding_and_no_texts_have_no_rows(meaning):
    embeddings = SmallEncoder().embed(["", "\x00", HOSTILE, "x" * 100_000, "防火墙已关闭", "\ud800"])

    np.testing.assert_allclose(np.linalg.norm(embeddings, axis=1), 1, atol=1e-5)
    assert meaning.read([]).schema == meaning.read(["a"]).schema
    assert meaning.read([]).is_empty()


def test_an_audit_needs_no_torch(rule_folder):
    without_torch = "import sys; sys.modules['torch'] = None; from hixdr.cli import main; main()"
    command = [sys.executable, "-c", without_torch, "rules", "audit", rule_folder({"a.rules": signature()})]

    assert "Unusual" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_rule_takes_its_siblings_technique_unless_it_is_routine(audit):
    named = "<match>a</match><mitre><id>T1565.001</id></mitre>"
    text = "Ledger entry altered by an intruder"
    rules = [host_rule(1, 10, named, text), host_rule(2, 10, description=text), host_rule(3, 3, description=text)]

    found = audit({"a.xml": group(*rules, host_rule(4, description="Printer is out of paper"))})

    assert [(each["id"], each["technique"]) for each in found["suggested_technique"]] == [("2", "T1565.001")]


def twins(first, second):
    return {"a.rules": signature(1, first, 'content:"a";') + signature(2, second, 'content:"a"; nocase;')}


def test_an_encoder_in_a_folder_decides_what_is_alike(audit, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    SentenceTransformer(modules=[BoW(["alpha", "beta"])]).save(str(tmp_path / "model"))
    rules = twins("alpha printer toner is low", "alpha trojan beacon checkin")

    assert len(audit(rules)["near_duplicate"]) == 0
    assert len(audit(rules, "--encoder", tmp_path / "model")["near_duplicate"]) == 1


def test_the_teacher_is_found_by_name_and_its_student_agrees_with_it():
    try:
        teacher = FullEncoder(TEACHER)
    except HixdrError:
        teacher = None
    require(teacher, TEACHER)

    own, wanted = SmallEncoder().embed(EVERY), teacher.embed(EVERY)

    pairs = np.triu_indices(len(EVERY), 1)
    assert np.corrcoef((own @ own.T)[pairs], (wanted @ wanted.T)[pairs])[0, 1] > 0.75


def test_a_folder_without_an_encoder_is_named(hixdr, rule_folder):
    folder = rule_folder({"a.rules": signature()})

    result = hixdr("rules", "audit", folder, "--encoder", folder)

    assert result.status == 2
    assert f"{folder}: cannot be loaded as a sentence-transformers model" in result.err
