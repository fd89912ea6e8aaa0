"""The papers' equations. `chamber.theory` lists the public ones."""
