"""The window. It shows and asks; `gridlens.core` computes."""

import os

# After each refit, NumPy's idle threads would spin and take a fifth of an import's speed.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
