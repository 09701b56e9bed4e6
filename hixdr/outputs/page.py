"""One HTML page that needs nothing else.

Every value is made visible and then escaped, and the page's own policy lets it load nothing and run nothing, should
the escaping ever fail.
"""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hixdr.outputs import words
from hixdr.outputs.files import write_private
from hixdr.outputs.text import visible


def write_page(path: Path, template: str, stylesheet: str, values: Mapping[str, object]) -> None:
    templates = Environment(
        loader=PackageLoader("hixdr.outputs"),
        autoescape=True,
        finalize=_safe,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = "{:,}".format
    style = templates.get_template(stylesheet).render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    templates.globals.update(values, words=words, style=Markup(style), style_hash=digest)
    write_private(path, templates.get_template(template).render())


def _safe(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
