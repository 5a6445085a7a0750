"""TORHID and F-TORHID (Figueiredo 2018, chapters 4 and 6)."""
