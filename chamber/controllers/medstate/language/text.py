"""A program's text, made ready for the grammar."""

import re
from pathlib import Path

from chamber.config.errors import InputError

LARGEST_PROGRAM = 500_000
"""Characters."""

# Pascal and an alias's label keep their blanks. Comments and all other blanks go.
_KEPT_OR_DROPPED = re.compile(
    r"(~[^~]*~|VAR_ALIAS[^\n\\]{0,500}=)|\\.*|(?:[^\S\n]|\x1a)+", re.IGNORECASE
)
_DECLARED = re.compile(r"^\^([\w+-]{1,100})=", re.MULTILINE)
_WITH_SIGN = re.compile(r"\^\w*[+-][\w+-]{0,100}")
_RAISED, _LOWERED = str.maketrans("+-", "⁺⁻"), str.maketrans("⁺⁻", "+-")


class Mistake(Exception):
    """Why a program cannot be loaded."""

    def __init__(self, line: int | None, cause: str) -> None:
        self.line, self.cause = line, cause


def read_program(file: Path) -> str:
    """Read a program's text. Only comments and labels hold more than ASCII."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(LARGEST_PROGRAM + 1)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None


def squeezed(text: str) -> str:
    """Return `text` with no comments or blanks, and with each line where it was."""
    text = _KEPT_OR_DROPPED.sub(lambda match: match[1] or "", text)
    declared = {f"^{name.upper()}" for name in _DECLARED.findall(text)}

    def protect(match: re.Match[str]) -> str:
        """Tell the sign in a name such as `^CS+` from an operator or an arrow."""
        for end in range(min(len(match[0]), 101), 1, -1):
            name, after = match[0][:end], match.start() + end
            if name.upper() in declared and not re.match(r"[\w.(^]|--?>", text[after : after + 3]):
                return name.translate(_RAISED) + match[0][end:]
        return match[0]

    return _WITH_SIGN.sub(protect, text)


def constant_name(token: str) -> str:
    return token.strip("^=").translate(_LOWERED)


def as_written(squeezed: str, line: str) -> str:
    """Return the part of the original `line` that became `squeezed`, with its blanks."""
    kept = [at for at, character in enumerate(line) if not character.isspace()]
    start = "".join(line[at] for at in kept).find(f",{squeezed},") + 1
    return line[kept[start] : kept[start + len(squeezed) - 1] + 1] if start else str(squeezed)


def word_at(line: str, column: int) -> str:
    """Return the word of the original `line` that is at `column` of the squeezed one."""
    words = line.partition("\\")[0].split()
    for word in words:
        if (column := column - len(word)) <= 0:
            return word[:40]
    return words[-1][:40] if words else ""
