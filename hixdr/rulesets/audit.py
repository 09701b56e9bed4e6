"""Run every check on a corpus.

A corpus and a text encoder in, one `Audit` out, from which the terminal view, the JSON and the report are all made.
Only rules in force are compared and scored: a retired rule harms nobody by being odd.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from hixdr.rulesets import coverage, duplicates, links
from hixdr.rulesets.corpus import Corpus
from hixdr.rulesets.meaning import Encoder, suggest_techniques
from hixdr.rulesets.remark import Remark, reference
from hixdr.rulesets.tuning import Tuning
from hixdr.rulesets.unusual import find_unusual

EXPLAINED = 2000  # unusual rules; the published sets have far fewer

_REASONS_TOLD = 3
# The ids that each sensor leaves to its users, and the names that they give their files.
_OWN_IDS = {"suricata": (1_000_000, 1_999_999), "wazuh": (100_000, 120_000)}
_OWN_FILE = r"(?i)(?:^|/)(?:local|custom)[^/]*$"


@dataclass(frozen=True)
class Audit:
    corpus: Corpus
    remarks: list[Remark]  # those about the user's own rules, then the rest; of one type, the most telling first
    techniques: list[coverage.Technique]
    tactics: list[coverage.Tactic]
    tuning: Tuning | None
    notes: list[str]


def audit(corpus: Corpus, encoder: Encoder, tuning: Tuning | None) -> Audit:
    rules = corpus.rules
    remarks = [*links.clashing_ids(rules), *links.missing_references(rules), *links.unset_flowbits(rules)]
    if len(active := rules.filter("in_force")):
        embeddings = encoder.embed(active["description"].to_list())
        remarks += duplicates.duplicates(active)
        remarks += duplicates.near_duplicates(active, embeddings)
        remarks += _unusual(active, find_unusual(active, embeddings, encoder, EXPLAINED))
        remarks += _suggestions(active, suggest_techniques(active, embeddings))
    remarks = _own_first(rules, remarks)
    techniques = coverage.techniques(rules)
    return Audit(
        corpus, remarks, techniques, coverage.tactics(techniques), tuning, list(_notes(rules, remarks, tuning))
    )


def _own_first(rules: pl.DataFrame, remarks: list[Remark]) -> list[Remark]:
    """A published set draws hundreds of remarks, and must not bury the three that the user can act on today."""
    number = pl.col("id").cast(pl.Int64, strict=False)
    local_ids = ((pl.col("source") == source) & number.is_between(*span) for source, span in _OWN_IDS.items())
    written = rules.filter(pl.any_horizontal(*local_ids, "overwrite", pl.col("file").str.contains(_OWN_FILE)))
    own = set(written.select("source", "id").iter_rows())
    marked = (
        replace(remark, own=any((rule["source"], rule["id"]) in own for rule in (remark.rule, *remark.related)))
        for remark in remarks
    )
    return sorted(marked, key=lambda remark: not remark.own)


def _unusual(rules: pl.DataFrame, scores: pl.DataFrame) -> Iterator[Remark]:
    scored = scores.select(rules.select(reference()).to_series(), "unusualness", "reasons").filter(scores["unusual"])
    # An odd technique changes no alert, and is often just a label that the rule's siblings were never given.
    matters = pl.col("reasons").list.first().struct["feature"] != "techniques"
    ranked = scored.sort(matters, "unusualness", descending=True, nulls_last=True, maintain_order=True)
    for rule, unusualness, reasons in ranked.iter_rows():
        told = [reason["text"] for reason in reasons if reason["feature"] != "rest"]
        said = "; ".join(told[:_REASONS_TOLD]) or "it is unlike the other rules"
        facts = {"unusualness": unusualness, "reasons": reasons}
        yield Remark("unusual", rule, f"{said[0].upper()}{said[1:]}.", facts=facts)


def _suggestions(rules: pl.DataFrame, suggested: pl.DataFrame) -> Iterator[Remark]:
    wanted = rules.with_columns(suggested.select("suggested_technique", "confidence")).filter(
        pl.col("suggested_technique").is_not_null(), pl.col("techniques").list.len() == 0, ~pl.col("silent")
    )
    wanted = wanted.with_columns(new_wording=pl.col("description").is_first_distinct())
    ranked = wanted.sort("new_wording", "confidence", "level", descending=True, maintain_order=True)
    for rule, technique, confidence in ranked.select(reference(), "suggested_technique", "confidence").iter_rows():
        name = coverage.technique_name(technique)
        text = f"It names no technique, and reads like {technique}{f' ({name})' if name else ''}."
        yield Remark("suggested_technique", rule, text, facts={"technique": technique, "confidence": confidence})


def _notes(rules: pl.DataFrame, remarks: list[Remark], tuning: Tuning | None) -> Iterator[str]:
    if not links.has_stock_rules(rules) and any(remark.type == "missing_reference" for remark in remarks):
        yield "Wazuh's stock rules were not given, so links to them count as missing. Add /var/ossec/ruleset/rules."
    if tuning and tuning.census.capped:
        yield "The logs hold very many addresses, so the counts by host and peer may be too low. The others are exact."
