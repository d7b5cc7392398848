"""How good a model is, measured only on items whose labels it never saw."""
