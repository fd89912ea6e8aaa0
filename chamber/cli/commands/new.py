"""`chamber new`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chamber.config.errors import InputError, near_miss


def command(
    file: Annotated[
        Path, Argument(help="A .toml file for a protocol, or .py for a pigeon.")
    ] = Path("my_protocol.toml"),
    start: Annotated[
        str | None,
        Option(
            "--from", help="The built-in to copy. `own-procedure` has a procedure to edit, too."
        ),
    ] = None,
) -> None:
    """Start your own protocol, pigeon or procedure from a copy of a built-in one."""
    from chamber.config import plugins
    from chamber.config.toml import read_toml
    from chamber.io.write import new_files
    from chamber.protocols.agents import built_in_agents
    from chamber.protocols.layers import built_in_protocols

    is_agent = file.suffix == ".py"
    known = built_in_agents() if is_agent else built_in_protocols()
    start = start or ("win-stay-lose-shift" if is_agent else "horner-staddon-1987-exp1")
    if start not in known:
        raise InputError(f"--from: unknown name '{start}'; {near_miss(start, known)}")
    text = known[start].read_text(encoding="utf-8")
    if is_agent:  # whoever edits it should first be free to write any Python
        copies = {file: text.replace("    compiled = True\n", "    compiled = False\n")}
    else:
        schema = known[start].with_name("protocol.schema.json").as_uri()
        copies = {file.with_suffix(".toml"): f"#:schema {schema}\n{text}"}
        if plugins.names_a_file(procedure := read_toml(known[start]).get("procedure", "")):
            code = plugins.split(procedure)[0]
            copies[file.parent / code] = (known[start].parent / code).read_text(encoding="utf-8")
    with new_files(*copies) as parts:
        for part, content in zip(parts, copies.values(), strict=True):
            part.write_text(content, encoding="utf-8")
    usage = f"PROTOCOL --agent {file}" if is_agent else file.with_suffix(".toml")
    print(f"Wrote {' and '.join(map(str, copies))}. Run it with: chamber run {usage}")
