"""The drawn sample is well-formed, repeatable and varied."""

import hashlib
import os
import subprocess
import sys

import pytest

from gridlens.resources import sample

KINDS = sample.CLASSES + sample.STRANGERS


def test_strangers_belong_to_no_class() -> None:
    assert sample.STRANGERS
    assert len(set(KINDS)) == len(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_every_seed_gives_a_different_rgb_picture(kind: str) -> None:
    pictures = [sample.draw(kind, seed) for seed in (-1, 0, 1, 2**70)]
    assert {(picture.mode, picture.size) for picture in pictures} == {("RGB", (480, 360))}
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)


def test_another_process_draws_the_same_pictures() -> None:
    script = (
        "import hashlib; from gridlens.resources import sample\n"
        "for kind in sample.CLASSES + sample.STRANGERS:\n"
        "    print(hashlib.sha256(sample.draw(kind, 7).tobytes()).hexdigest())"
    )
    env = {**os.environ, "PYTHONHASHSEED": "12345"}
    theirs = subprocess.check_output([sys.executable, "-c", script], env=env, text=True, timeout=60)
    ours = [hashlib.sha256(sample.draw(kind, 7).tobytes()).hexdigest() for kind in KINDS]
    assert theirs.split() == ours


def test_an_unknown_kind_is_refused_with_the_choices() -> None:
    with pytest.raises(ValueError, match=r"'Kettle'.*Pylon"):
        sample.draw("Kettle", 0)
