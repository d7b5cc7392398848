"""Handing freed memory back to the system."""

import ctypes
import sys


def release_memory() -> None:
    """glibc keeps what a large job has freed, often 500 MB. Other allocators return it unasked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
