"""Everything Gridlens can do, without Qt. Programs use `gridlens.core.api`."""
