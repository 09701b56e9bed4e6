"""Where the console listens."""

from typing import Annotated

from pydantic import Field

from hixdr.config.values import Domain, OneOrMore, Seconds
from hixdr.yaml_file import Strict


class ConsoleSettings(Strict):
    # On loopback. 0 takes any free one.
    port: Annotated[int, Field(ge=0, le=65_535)] = 8470
    # The names by which a proxy on this machine offers the console.
    names: OneOrMore[Domain] = ()
    session: Annotated[Seconds, Field(ge=1)] = 12 * 3600
