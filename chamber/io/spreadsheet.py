"""Text that is safe to give to a spreadsheet."""

import re

_FORMULA = r"\s*+[=+\-@']"
_SMALL_INTEGER = r"(?:0|[1-9]\d{0,10})$"
MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_NUMBER_OR_DATE = rf"(?=\D*+\d)(?:[\s\d.,:/%()$€£¥+-]|{MONTH}|(?<=[\d ])[ap]m$)++(?:e[+-]?\d+)?$"
_AT_RISK = re.compile(
    f"{_FORMULA}|(?!{_SMALL_INTEGER}){_NUMBER_OR_DATE}|(?:true|false)$", re.IGNORECASE
)


def as_text(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run (=1+1) or rewrite (007, MAR1)."""
    return f"'{text}" if _AT_RISK.match(text) else text


def from_text(cell: str) -> str:
    """Remove the apostrophe that `as_text` puts before a cell."""
    return cell[1:] if cell[:1] == "'" and _AT_RISK.match(cell, 1) else cell
