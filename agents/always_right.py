from chamber import Agent, View, each


class AlwaysRight(Agent):
    """Awkward: pecks right whenever right is offered, and otherwise whatever is."""

    def weights(self, view: View, out: list[float]) -> None:
        for key in each(view.available & view.right or view.available):
            out[key] = 1.0
