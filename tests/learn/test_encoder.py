"""Distillation from a made-up teacher, and the heads that are trained on its result."""

import zlib

import numpy as np
import polars as pl
import pytest
import torch

from hixdr.learn.encoder import choose_vocabulary, distil, export_encoder
from hixdr.learn.families import unlike, with_families
from hixdr.learn.labels import label_rules
from hixdr.learn.meaning import export_heads, train_heads
from hixdr.learn.seed import reseed
from hixdr.models.bundle import SHIPPED, copy_bundle, save_model
from hixdr.rulesets.meaning import THEMES, Meaning, SmallEncoder
from hixdr.rulesets.rule import RULE

LOUD = [f"loud{letter}" for letter in "abcdefghijklmnopqrst"]
QUIET = [f"quiet{letter}" for letter in "abcdefghijklmnopqrst"]


class Teacher:
    """Among others a quiet word counts for little, which its vector alone does not show."""

    def embed(self, texts):
        def vector(word):
            return np.random.default_rng(zlib.crc32(word.encode())).normal(size=160) * (0.1 if word in QUIET else 1)

        sums = np.array([sum(map(vector, text.split())) for text in texts], np.float32)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def sentences(count, seed):
    return [" ".join(words) for words in np.random.default_rng(seed).choice(LOUD + QUIET, (count, 5))]


def described(*rules):
    usual = {"source": "wazuh", "description": "", "level": 5, "groups": [], "techniques": []}
    return with_families(pl.DataFrame([usual | rule for rule in rules], schema=RULE))


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    reseed(0)
    folder, vocabulary = tmp_path_factory.mktemp("bundle"), sorted(LOUD + QUIET)
    packed = distil(Teacher(), vocabulary, sentences(2000, seed=0), epochs=12)
    save_model(folder, "encoder", export_encoder(packed, vocabulary), {})
    return packed, SmallEncoder(folder)


def test_the_student_relates_new_texts_as_its_teacher_does(student):
    texts = sentences(100, seed=1)

    own, wanted = student[1].embed(texts), Teacher().embed(texts)

    pairs = np.triu_indices(len(texts), 1)
    assert np.corrcoef((own @ own.T)[pairs], (wanted @ wanted.T)[pairs])[0, 1] > 0.9


def test_the_encoder_is_the_same_in_onnx_and_torch(student):
    packed, encoder = student
    texts = [*sentences(40, seed=2), "", "unknown words"]

    in_torch = packed(torch.from_numpy(encoder.tokenise(texts)))[0].detach()

    np.testing.assert_allclose(encoder.embed(texts), in_torch, atol=1e-5)


def test_the_vocabulary_takes_common_words_and_no_rare_name():
    descriptions = [f"Zloader checkin {name}" for name in ("qqone", "qqtwo", "qqthree")]

    vocabulary = choose_vocabulary(["[CLS]", "the", "##ing"], descriptions, ["Mimikatz"])

    assert vocabulary == ["##ing", "checkin", "mimikatz", "the", "zloader"]


def test_heads_learn_a_theme_from_labelled_rules_and_are_the_same_in_onnx_and_torch(tmp_path):
    reseed(0)
    copy_bundle(SHIPPED, tmp_path)
    encoder, texts = SmallEncoder(tmp_path), ["Giraffe seen in the garden", "Nightly backup completed"]
    rules = described(*({"description": f"giraffe {word}", "groups": ["recon"]} for word in LOUD))

    heads, techniques = train_heads(encoder, rules, epochs=4)
    save_model(tmp_path, "meaning", export_heads(heads, techniques, encoder), {})

    read, pieces = Meaning(tmp_path).read(texts).select(THEMES), encoder.tokenise(texts)
    assert [max(row, key=row.get) for row in read.to_dicts()] == ["probing", "housekeeping"]
    in_torch = heads(*(torch.from_numpy(encoder.network.run(name, pieces=pieces)) for name in ("sentence", "words")))
    np.testing.assert_allclose(read, in_torch[:, : len(THEMES)].detach(), atol=1e-5)


def test_a_routine_rule_is_no_example_of_the_technique_that_it_names():
    rules = described({"level": 3, "techniques": ["T1562.001"]}, {"level": 12, "techniques": ["T1562.001"]})

    assert label_rules(rules)["foothold"].to_list() == [False, True]


def test_variants_of_a_rule_never_stand_on_both_sides_of_a_test():
    texts = ["ET MALWARE Blue fox beacon one", "ET INFO Blue Fox beacon two", "Possible blue fox beacon one", "Red hen"]
    rules = described(*({"description": text} for text in texts))

    assert rules["family"][:2].to_list() == ["blue fox beacon"] * 2
    assert unlike(rules[2:], rules[:1])["description"].to_list() == ["Red hen"]
