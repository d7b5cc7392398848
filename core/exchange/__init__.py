"""Files that go to other programs."""
