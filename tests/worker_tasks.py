"""Jobs for the worker's tests. They live here so that a spawned process can import them."""

import os
import sys
import time


def modules(progress):
    progress.deliver("early")
    return os.getpid(), {"PySide6", "torch"} & sys.modules.keys()


def count_forever(progress):
    while True:
        progress.update("Counting", 1, 2)
        time.sleep(0.01)


def ignore_cancel(progress):
    progress.update("Stuck")
    time.sleep(600)


def divide_by_zero(progress):
    return 1 / 0
