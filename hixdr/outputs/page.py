"""One HTML page that needs nothing else.

Every value is made visible and then escaped, and the page's own policy lets it load nothing and run nothing, should
the escaping ever fail.
"""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hixdr.outputs import charts, words
from hixdr.outputs.files import write_private
from hixdr.outputs.text import visible

REASONS_SHOWN = 10
NAMES_SHOWN = 16


def write_page(path: Path, template: str, stylesheet: str, values: Mapping[str, object]) -> None:
    write_private(path, render_page(environment(), template, stylesheet, values))


def render_page(templates: Environment, template: str, stylesheet: str, values: Mapping[str, object]) -> str:
    style = templates.get_template(stylesheet).render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    templates.globals.update(values, style=Markup(style), style_hash=digest)
    return templates.get_template(template).render()


def environment(*packages: str) -> Environment:
    """The report's templates, and those of packages that build on them."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "hixdr.outputs")]),
        autoescape=True,
        finalize=_safe,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(number="{:,}".format, log_text=_log_text)
    templates.globals.update(words=words, charts=charts, reasons_shown=REASONS_SHOWN, names_shown=NAMES_SHOWN)
    return templates


def _log_text(text: str) -> Markup:
    # Tabs part Zeek's columns, and a pretty-printed record has lines. In a block of its own neither can mislead.
    return Markup.escape(visible(text.rstrip("\r\n"), keep="\t\n"))


def _safe(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
