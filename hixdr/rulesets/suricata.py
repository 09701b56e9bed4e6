"""Parse Suricata rule files.

Texts in, rules and problems out. Lines are joined and options split as Suricata's loader does it, so a rule that it
would refuse for its form is refused here. Keywords differ by version and build, so only `suricata -T` can tell
whether one exists.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from hixdr.rulesets.classes import DEFAULT_PRIORITY
from hixdr.rulesets.rule import RULE, TECHNIQUE, Problem, RuleFile

LONGEST_RULE = 8191  # bytes

_ACTIONS = ("alert", "pass", "drop", "reject", "rejectsrc", "rejectdst", "rejectboth", "config")
_ACTION = "(?i:" + "|".join(_ACTIONS) + ")"
# Possessive and atomic, so that a hostile line takes linear time.
_RULE_START = re.compile(
    rf"^[# \t]*+{_ACTION}[ \t][^\n(]*(?:->|<>|=>|<-|\\[ \t\r]*+$)|^\w++ (?>[^\n(]*? -> )[^\n(]*+\(", re.M
)
_ENDPOINT = r"(?:!?\s*\[.*\]|\S+)"
_HEADER = rf"^\S+ \S+ {_ENDPOINT} {_ENDPOINT} (?:->|<>|=>) {_ENDPOINT} {_ENDPOINT}$"
_ESCAPED_SEMICOLON = "\x00"
_QUOTED = r'^!?\s*".*"$'
_CONTENT = r'^!?\s*"(?:[^"\\|]|\\["\\:|\x00]|\|(?:[ ,]*[0-9a-fA-F]){2}(?:(?:[ ,]*[0-9a-fA-F]){2})*[ ,]*\|)+"$'
_NUMBER = r'^"?\d{1,10}"?$'

# Keywords that name or rank a rule, or speed it up, and do not change what it matches.
_LABELS = ("msg", "sid", "gid", "rev", "classtype", "priority", "reference", "metadata", "target", "fast_pattern")
_SINGLE = ("msg", "sid", "gid", "rev", "classtype", "priority")
_ONCE_ONLY = ("msg", "sid")
_TELLING_METADATA = ("attack_target", "deployment", "signature_severity")
_LEVEL_OF_PRIORITY = {1: 12, 2: 7, 3: 3}
DEFAULT_LEVEL = _LEVEL_OF_PRIORITY[DEFAULT_PRIORITY]
_LOWEST_LEVEL = 2


def priority_of(level: int) -> int:
    """The priority whose level is nearest. 4 stands for all that are lower too."""
    levels = _LEVEL_OF_PRIORITY | {4: _LOWEST_LEVEL}
    return min(levels, key=lambda priority: abs(levels[priority] - level))


def recognises(head: str) -> bool:
    return bool(_RULE_START.search(head))


def parse(files: Sequence[RuleFile], priorities: Mapping[str, int]) -> tuple[pl.DataFrame, list[Problem]]:
    statements = pl.DataFrame(
        [(file.name, line, text) for file in files for line, text in _statements(file.text)],
        schema={"file": pl.String, "line": pl.Int64, "text": pl.String},
        orient="row",
    )
    rules = _with_options(_split(statements.lazy())).with_columns(cause=_cause()).collect()
    problems = rules.filter(~pl.col("commented"), pl.col("cause").is_not_null() | pl.col("indented")).select(
        "file", "line", pl.col("cause").fill_null("Suricata skips a rule that begins with a space or a tab")
    )
    usable = _described(rules.lazy().filter(pl.col("cause").is_null()), priorities).collect()
    return usable, [Problem(*row) for row in problems.iter_rows()]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each line, with those that a final backslash joins to it, and the number of the first."""
    first, parts = 0, list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip()
        if parts and parts[0][0] in "# \t":
            # Suricata never continues a line that it skips. People do, when they disable a rule of several lines.
            if line[:1] in "# \t" and not _RULE_START.match(line):
                line = line.lstrip("#")
            else:
                yield first, "".join(parts)
                parts = []
        if not parts:
            first = number
        if line.endswith("\\"):
            parts += [line[:-1]] if line[:-1] else []
        elif parts or line:
            yield first, "".join([*parts, line])
            parts = []
    if parts:
        yield first, "".join(parts)


def _split(statements: pl.LazyFrame) -> pl.LazyFrame:
    text = pl.col("text")
    halves = text.str.strip_chars_start("# \t").str.splitn("(", 2)
    return (
        statements.with_row_index("row")
        .with_columns(commented=text.str.contains(r"^\s*#"), indented=text.str.contains(r"^\s"), halves=halves)
        .with_columns(
            header=pl.col("halves").struct[0].str.strip_chars().str.replace_all(r"\s{2,}|\t", " "),
            body=pl.col("halves").struct[1].str.strip_chars(),
            spaced=pl.col("halves").struct[0].str.contains(r"\s$"),
            # Rules that were copied from a web page have these, in the header or before a keyword.
            hard_space=text.str.contains(r"^[^(]*\(? *\xa0|[^\\]; *\xa0"),
            length=text.str.len_bytes(),
        )
        .with_columns(action=pl.col("header").str.extract(r"^(\S+)").str.to_lowercase())
        .drop("halves", "text")
    )


def _with_options(rules: pl.LazyFrame) -> pl.LazyFrame:
    rules = rules.collect().lazy()
    name, value = pl.col("name"), pl.col("value")
    # An option ends at the first semicolon that follows no backslash. Quotes do not protect one.
    protected = pl.col("body").str.strip_suffix(")").str.replace_all("\\;", _ESCAPED_SEMICOLON, literal=True)
    options = (
        rules.select("row", option=protected.str.split(";"))
        .explode("option")
        .select("row", pl.col("option").str.splitn(":", 2).struct.rename_fields(["name", "value"]).struct.unnest())
        .with_columns(name.str.strip_chars().str.to_lowercase(), value.str.strip_chars())
        .filter(name != "")
        .collect()
        .lazy()
    )
    for keyword in _SINGLE:
        given = options.filter(name == keyword).unique("row", keep="first").select("row", value.alias(keyword))
        rules = rules.join(given, on="row", how="left", maintain_order="left")

    spelled = pl.concat_str(name, value, separator=":", ignore_nulls=True)
    cut = value.str.contains(r'^!?\s*"') & ~value.str.contains(_QUOTED) & name.is_in(["msg", "content", "pcre"])
    fault = (
        pl.when(cut)
        .then(pl.format(r"the value of {} has no closing quote. Write a semicolon in it as \;", name))
        .when(name.is_in(["msg", "content"]) & ~value.fill_null("").str.contains(_QUOTED))
        .then(pl.format("the value of {} must stand in straight double quotes", name))
        .when((name == "content") & ~value.str.contains(_CONTENT))
        .then(pl.lit(r'content must be text or hex pairs, as in "a|0d 0a|". Write " as |22|, \ as |5c| and | as |7c|'))
        .when(~name.str.contains(r"^[a-z0-9_.-]+$"))
        .then(pl.format("'{}' is not a keyword. A colon or a semicolon may be missing", name.str.head(40)))
    )
    repeated = (
        options.filter(name.is_in(_ONCE_ONLY))
        .filter(~pl.struct("row", "name").is_first_distinct())
        .select("row", fault=pl.format("{} is given twice", name))
    )
    for gathered in (
        options.filter(~name.is_in(_LABELS))
        .select("row", options=spelled.str.replace_all(_ESCAPED_SEMICOLON, "\\;", literal=True))
        .group_by("row")
        .agg("options"),
        options.filter(name == "metadata").group_by("row").agg(metadata=value.str.join(",")),
        pl.concat([options.select("row", fault=fault).drop_nulls(), repeated]).unique("row", keep="first"),
    ):
        rules = rules.join(gathered, on="row", how="left", maintain_order="left")
    return rules


def _cause() -> pl.Expr:
    """The first reason why Suricata would refuse a rule."""
    body = pl.col("body")
    checks = {
        "it has a no-break space (U+00A0), which Suricata does not take for a space": pl.col("hard_space"),
        f"a rule begins with one of {', '.join(_ACTIONS[:4])}": ~pl.col("action").is_in(_ACTIONS).fill_null(False),
        "nothing may follow the closing parenthesis, not even a comment": body.str.contains(r";\s*\)[^;]*[^;)]$"),
        "the options must stand in parentheses. To continue a rule on the next line, end this one with \\": (
            # Suricata forgives a whole rule its closing parenthesis.
            ~(body.str.ends_with(")") | (body.str.ends_with(";") & pl.col("sid").is_not_null())).fill_null(False)
        ),
        "the header must read: action protocol address port -> address port": ~pl.col("header").str.contains(_HEADER),
        "a space must stand before the opening parenthesis": ~pl.col("spaced"),
        f"the rule is longer than the {LONGEST_RULE} bytes that Suricata reads": pl.col("length") > LONGEST_RULE,
        "the last option must end with a semicolon": ~body.str.contains(r"[^\\];\s*\)?$"),
    }
    later = {
        "two semicolons stand with no option between them": body.str.contains(r"[^\\];\s*;"),
        "the rule has no sid": pl.col("sid").is_null(),
        **{
            f"{name} must be a number": ~pl.col(name).str.contains(_NUMBER)
            for name in ("sid", "gid", "rev", "priority")
        },
        "sid must be from 1 to 4294967295": ~_number("sid").is_between(1, 2**32 - 1),
    }
    first, last = ([pl.when(fails).then(pl.lit(cause)) for cause, fails in some.items()] for some in (checks, later))
    return pl.coalesce(*first, "fault", *last)


def _number(keyword: str) -> pl.Expr:
    return pl.col(keyword).str.strip_chars('"').cast(pl.Int64, strict=False)


def _metadata(keys: Sequence[str], value: str) -> pl.Expr:
    items = pl.col("metadata").fill_null("").str.extract_all(rf"\b(?:{'|'.join(keys)}) +{value}")
    return items.list.eval(pl.element().str.replace(r"^\S+ +", ""))


def _described(rules: pl.LazyFrame, priorities: Mapping[str, int]) -> pl.LazyFrame:
    gid = _number("gid").fill_null(1)
    message = pl.col("msg").fill_null("").str.strip_prefix('"').str.strip_suffix('"')
    category = pl.col("classtype").str.to_lowercase()
    priority = _number("priority").fill_null(category.replace_strict(priorities, default=DEFAULT_PRIORITY))
    # Publishers begin a message with their own name and a category, both in capitals: "ACME MALWARE ...".
    topic = pl.col("msg").str.extract(r'^"(?:[A-Z]+ )?([A-Z][A-Z0-9_-]+) ')
    groups = pl.concat_list(topic, _metadata(_TELLING_METADATA, r"[^,\s]+")).list.drop_nulls()
    options = pl.col("options").fill_null([])
    header = pl.col("header").str.replace(r"^\S+ ", "").str.replace_all(r"(\[) | ?(,) ?| (\])", "$1$2$3")
    nothing = pl.lit([], pl.List(pl.String))
    return rules.with_columns(
        source=pl.lit("suricata"),
        id=pl.when(gid == 1).then(_number("sid").cast(pl.String)).otherwise(pl.format("{}:{}", gid, _number("sid"))),
        enabled=~(pl.col("commented") | pl.col("indented")),
        description=message.str.replace_all(r"\\(.)", "$1").str.replace_all(_ESCAPED_SEMICOLON, ";", literal=True),
        category=category,
        level=priority.clip(1).replace_strict(_LEVEL_OF_PRIORITY, default=_LOWEST_LEVEL, return_dtype=pl.Int8),
        groups=groups.list.eval(pl.element().str.to_lowercase()).list.unique(maintain_order=True),
        techniques=_metadata(["mitre_technique_id"], rf"{TECHNIQUE}\b").list.unique(maintain_order=True),
        revision=_number("rev").fill_null(0),
        overwrite=False,
        silent=options.list.contains("noalert")
        | options.list.contains("flowbits:noalert")
        | pl.col("action").is_in(["pass", "config"]),
        throttled=options.list.eval(pl.element().str.contains("^(?:threshold|detection_filter):")).list.any(),
        conditions=pl.concat_list(header, options),
        parents=nothing,
        parent_groups=nothing,
    ).select(RULE.names())
