"""One file for each family of plots. `chamber.plots` lists the public ones."""
