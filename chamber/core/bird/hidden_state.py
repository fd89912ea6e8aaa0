"""Reads an agent's hidden state as a row of numbers, on either engine."""

from collections.abc import Callable

from chamber.config.settings import hints, per_class
from chamber.core.bird.agent import Agent


@per_class
def _numeric_state(cls: type[Agent]) -> dict[str, bool]:
    """Map each public state field that holds numbers to whether it is a list of them."""
    numbers, lists = (float, int, bool), (list[float], list[int])
    state = {name: hints(cls)[name] for name in cls.state_names() if name[0] != "_"}
    return {name: hint in lists for name, hint in state.items() if hint in numbers + lists}


def hidden_names(agent: Agent) -> list[str]:
    """Name each number that `reveal` writes. A list keeps the length that it has now."""
    names = []
    for name, is_list in _numeric_state(type(agent)).items():
        names += [f"{name}[{i}]" for i in range(len(getattr(agent, name)))] if is_list else [name]
    return names


def hidden_sizes(agent: Agent) -> list[int]:
    fields = _numeric_state(type(agent))
    return [len(getattr(agent, name)) if is_list else 1 for name, is_list in fields.items()]


def reveal(agent: Agent, sizes: list[int], out: list[float]) -> None:
    """Copy the agent's state into `out`, giving each field as many places as `sizes` says."""
    revealer(type(agent))(agent, sizes, out)


@per_class
def revealer(cls: type[Agent]) -> Callable[[Agent, list[int], list[float]], None]:
    """Build `reveal` for one class, because compiled code cannot look fields up by name."""
    lines = ["def reveal(agent, sizes, out):", "    at = 0"]
    for field, (name, is_list) in enumerate(_numeric_state(cls).items()):
        item = f"agent.{name}[i] if i < len(agent.{name}) else nan" if is_list else f"agent.{name}"
        lines += [f"    for i in range(sizes[{field}]):", f"        out[at] = {item}"]
        lines += ["        at += 1"]
    scope: dict[str, object] = {"nan": float("nan")}
    exec(compile("\n".join(lines), "<chamber>", "exec"), scope)
    return scope["reveal"]  # type: ignore[return-value]
