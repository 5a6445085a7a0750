"""``torhid app``: its `server`, and the `pages` that it shows."""
