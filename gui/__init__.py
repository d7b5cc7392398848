"""The window. It shows and asks; `gridlens.core` computes."""
