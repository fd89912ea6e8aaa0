"""The protocol that simulated logs carry in their headers."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from chamber.config.errors import InputError
from chamber.io.header import Header
from chamber.procedures.load import built_in_procedures
from chamber.protocols.protocol import Protocol, protocol


def logged_protocol(headers: Sequence[Header]) -> Protocol | None:
    """Return the one protocol that these sessions all ran, if its procedure is built in.

    A user's own is never loaded, since reading a log should not run a file that it names.
    """
    table = headers[0].get("protocol") if headers else None
    if not isinstance(table, dict) or any(each.get("protocol") != table for each in headers):
        return None
    if "extends" in table or table.get("procedure") not in built_in_procedures():
        return None
    return _loaded(json.dumps(table))


@lru_cache(64)
def _loaded(text: str) -> Protocol | None:
    with suppress(InputError):  # the events can be analysed without it
        return protocol(json.loads(text))
    return None
