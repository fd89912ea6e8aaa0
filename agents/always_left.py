from chamber import Agent, View, each


class AlwaysLeft(Agent):
    """Awkward: pecks left whenever left is offered, and otherwise whatever is."""

    def weights(self, view: View, out: list[float]) -> None:
        for key in each(view.available & view.left or view.available):
            out[key] = 1.0
