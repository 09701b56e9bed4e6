"""Check what rules expect of each other: unique ids, parents, groups and flowbits.

Rules in, remarks out, the gravest rule first. Both sensors load such faults with at most a warning, and the rule then
never fires.
"""

from collections.abc import Iterable, Iterator

import polars as pl

from hixdr.rulesets.remark import Remark, ids, place, reference

_IDENTITY = ("source", "id")
_FIRST_CUSTOM_WAZUH_ID = 100_000


def clashing_ids(rules: pl.DataFrame) -> Iterator[Remark]:
    """An overwrite is meant to share its id, and is no clash."""
    shared = rules.filter("enabled").filter(pl.struct(_IDENTITY).is_duplicated())
    loser = ~pl.col("in_force") & (pl.col("overwrite") | ~pl.col("overwrite").any() | (pl.int_range(pl.len()) > 0))
    clashes = (
        shared.group_by(_IDENTITY, maintain_order=True)
        .agg(
            winner=reference().filter("in_force").first(),
            losers=reference().filter(loser),
            alike=pl.col("conditions").n_unique() == 1,
            revised=(pl.col("revision") == pl.col("revision").max()).sum() == 1,
            overwritten=pl.col("overwrite").any(),
        )
        .filter(pl.col("losers").list.len() > 0)
        .sort("alike", "revised", maintain_order=True)
    )
    for source, _, winner, losers, alike, revised, overwritten in clashes.iter_rows():
        if source == "suricata":
            why = "it has the highest rev" if revised else "it comes first, and the same rev again is a load error"
        else:
            why = "it is the last overwrite" if overwritten else 'it loads first and no other has overwrite="yes"'
        others = place(losers[0]) + (f" and {len(losers) - 1:,} more" if len(losers) > 1 else "")
        text = f"The id is also used at {others}, for {'the same' if alike else 'other'} conditions. "
        yield Remark("id_clash", winner, f"{text}This one is in force: {why}.", losers)


def has_stock_rules(rules: pl.DataFrame) -> bool:
    """Without Wazuh's own rules, a missing parent may be only one that was not given."""
    return bool((rules.filter(~pl.col("overwrite"), source="wazuh")["id"].cast(int) < _FIRST_CUSTOM_WAZUH_ID).any())


def missing_references(rules: pl.DataFrame) -> Iterator[Remark]:
    # An overwrite keeps the links of the rule that it replaces, so the first definition's are what counts.
    loaded = rules.filter(source="wazuh").unique("id", keep="first", maintain_order=True).with_row_index("position")
    positions = dict(loaded.select("id", "position").iter_rows())
    groups = rules.filter(source="wazuh")["groups"].explode().drop_nulls().unique().to_list()
    complete = has_stock_rules(rules)
    columns = reference(), "position", "overwrite", "parents", "parent_groups"
    gravest_first = loaded.sort("level", descending=True, maintain_order=True)
    for rule, position, overwrite, parents, patterns in gravest_first.select(columns).iter_rows():
        if overwrite:
            text = "It is an overwrite, but no rule with its id loads before it."
            yield Remark("missing_reference", rule, text, facts={"missing": [rule["id"]]})
        absent = [parent for parent in parents if parent not in positions]
        late = [parent for parent in parents if positions.get(parent, -1) > position]
        itself = [parent for parent in parents if parent == rule["id"] and not overwrite]
        empty = [pattern for pattern in patterns if not names_group(pattern, groups)]
        faults = [f"rule {parent}, which is in none of the files" for parent in absent]
        faults += [f"rule {parent}, which loads after it (files load by name)" for parent in late]
        faults += ["its own id" for _ in itself]
        faults += [f"the group {pattern}, which no rule has" for pattern in empty]
        if faults:
            never = len(faults) == len(parents) + len(patterns) and (complete or not (absent or empty))
            text = f"It builds on {', and on '.join(faults)}.{' It can never fire.' if never else ''}"
            yield Remark("missing_reference", rule, text, facts={"missing": absent + late + itself + empty})


def names_group(pattern: str, groups: Iterable[str]) -> bool:
    """Wazuh's pattern is a list of alternatives, each a substring in any case."""
    listed = ",".join(groups).lower()
    return any(word.strip("^$, ") in listed for word in pattern.lower().split("|"))


def unset_flowbits(rules: pl.DataFrame) -> Iterator[Remark]:
    condition = pl.col("conditions")
    uses = (
        rules.filter(source="suricata")
        .select(reference(), "in_force", "level", condition)
        .explode("conditions")
        .filter(condition.str.starts_with("flowbits:"))
        .with_columns(
            command=condition.str.extract(r":\s*(\w+)"),
            bits=condition.str.replace("^[^,]*,?", "").str.extract_all(r"[^|&\s]+"),
        )
    )
    setting = uses.filter(pl.col("command").is_in(["set", "toggle"])).explode("bits")
    live = set(setting.filter("in_force")["bits"])
    retired = dict(setting.filter(~pl.col("in_force")).group_by("bits").agg("reference").iter_rows())
    tests = uses.filter("in_force", pl.col("command").is_in(["isset", "isnotset"]))
    ranked = tests.sort(pl.col("command") == "isset", "level", descending=True, maintain_order=True)
    for rule, command, bits in ranked.select("reference", "command", "bits").iter_rows():
        if not (unset := [bit for bit in bits if bit not in live]):
            continue
        text = f"It tests the flowbit {' and '.join(unset)}, which no enabled rule sets."
        if command == "isnotset":
            text += " That test always passes."
        elif unset == bits:
            text += " It can never fire."
        if setters := [setter for bit in unset for setter in retired.get(bit, [])]:
            text += f" Enabling {ids(setters)} would set it."
        yield Remark("unset_flowbit", rule, text, setters, {"flowbits": unset})
