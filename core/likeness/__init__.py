"""Which photos are repeats of each other, judged by their pixels; see docs/curating.md."""
