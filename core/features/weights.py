"""Getting a backbone's weights. The download here is the only network access in Gridlens."""

import logging
import re
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from blake3 import blake3
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from tqdm import tqdm

from ..arrays import Floats
from ..errors import Cancelled, GridlensError, WeightsError, writing
from ..folders import data_folder, replacing
from ..jobs.progress import SILENT, Progress
from .backbones import EFFICIENTNET_B5, PRETRAINED, Pretrained

FILE_NAME = "model.safetensors"
MAX_MEGABYTES = 1000
_TIMM_NAME = re.compile(r"[a-z]\w+\.[\w-]+", re.ASCII)


def weights_named(name: str) -> Pretrained:
    """Weights that Gridlens knows also answer to their title, and to their name without its tag."""
    for known in (*PRETRAINED, EFFICIENTNET_B5):
        if name.lower() in (known.timm_name, known.timm_name.split(".")[0], known.title.lower()):
            return Pretrained(*astuple(known)[:4], prefix=known.prefix)
    return Pretrained(name.lower(), name.lower(), "", 0)


def downloads(wanted: Iterable[Pretrained]) -> str:
    """Names those that are not on this computer."""
    absent = (each for each in wanted if not is_on_disk(each))
    return " and ".join(_with_size(each) for each in absent)


def load_weights(backbone: Pretrained, progress: Progress = SILENT) -> dict[str, Floats]:
    """From a picked folder's copy, else from the Hugging Face cache, else by download."""
    if tensors := _read(_installed(backbone), backbone):
        return tensors
    cached = _cached(backbone)
    if cached and (tensors := _read(cached, backbone)):
        return tensors
    if tensors := _read(_download(backbone, progress, again=bool(cached)), backbone):
        return tensors
    raise WeightsError(
        f"The download of {backbone.title} arrived damaged, or is over the limit of "
        f"{MAX_MEGABYTES:,} MB. {_advice(backbone)}"
    )


def is_on_disk(backbone: Pretrained) -> bool:
    return bool(_TIMM_NAME.fullmatch(backbone.timm_name)) and (
        _installed(backbone).exists() or _cached(backbone) is not None
    )


def install_weights(source: Path) -> list[Pretrained]:
    """Copy weights from a file or folder, so that the USB stick can be pulled.

    Known weights are found by content, and others by a folder that has their timm name.
    """
    found = []
    for path in [source] if source.is_file() else sorted(source.rglob("*.safetensors")):
        for backbone in (*PRETRAINED, *_named_by(path.parent)):
            if tensors := _read(path, backbone):
                with replacing(_installed(backbone)) as scratch:
                    save_file(tensors, scratch)
                found += [] if backbone in found else [backbone]
                break
    if not found:
        raise WeightsError(
            f"{source} holds no whole copy of weights that Gridlens uses. Put "
            f"{_address(PRETRAINED[0])} there, or the file of another model, and try again."
        )
    return found


def _named_by(folder: Path) -> list[Pretrained]:
    if not _TIMM_NAME.fullmatch(folder.name):
        return []
    import timm

    return [weights_named(folder.name)] if folder.name in timm.list_pretrained() else []


def fingerprint(tensors: dict[str, Floats]) -> str:
    """Taken in half precision, so that a half-size copy of the same weights passes too."""
    digest = blake3()
    for name in sorted(tensors):
        if tensors[name].dtype.kind == "f":  # the rest only count batches
            digest.update(name.encode() + tensors[name].astype(np.float16).tobytes())
    return digest.hexdigest(16)


def _installed(backbone: Pretrained) -> Path:
    if not _TIMM_NAME.fullmatch(backbone.timm_name):  # it may come from someone else's project
        raise GridlensError(f"“{backbone.timm_name}” is not the name of a timm model.")
    return data_folder() / "weights" / f"{backbone.timm_name}.safetensors"


def _cached(backbone: Pretrained) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(f"timm/{backbone.timm_name}", FILE_NAME)
    return Path(found) if isinstance(found, str) else None


def _read(path: Path, backbone: Pretrained) -> dict[str, Floats] | None:
    try:
        if path.stat().st_size > 1e6 * (2 * backbone.megabytes or MAX_MEGABYTES):
            return None
        opened: Any = safe_open(path, "np")
        with opened:
            names = [name for name in opened.keys() if name.startswith(backbone.prefix)]  # noqa: SIM118
            tensors = {name: opened.get_tensor(name) for name in names}
    except (OSError, SafetensorError, TypeError):
        return None
    return None if backbone.fingerprint not in ("", fingerprint(tensors)) else tensors


def _download(backbone: Pretrained, progress: Progress, again: bool) -> Path:
    from huggingface_hub import constants, hf_hub_download

    # Not through the environment, which is read only once, perhaps when timm was imported.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # its transfers cannot be cancelled from Python
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    step = f"Downloading {_with_size(backbone)}"

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            self.size, self.received = options.get("total") or 0, options.get("initial", 0)
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            progress.update(step, self.received // 10**6, self.size // 10**6)

    progress.update(step)
    with writing(Path(constants.HF_HUB_CACHE)):
        try:
            path = hf_hub_download(
                f"timm/{backbone.timm_name}",
                FILE_NAME,
                force_download=again,
                token=False,
                tqdm_class=Reporter,
            )
        except Cancelled:
            raise
        except Exception as error:  # the hub and its HTTP client share no base class
            if isinstance(error, OSError) and error.errno:
                raise
            raise WeightsError(
                f"The {backbone.title} weights are not on this computer and could not be "
                f"downloaded. {_advice(backbone)}"
            ) from error
    return Path(path)


def _with_size(backbone: Pretrained) -> str:
    size = f"{backbone.megabytes} MB, " if backbone.megabytes else ""
    return f"{backbone.title} ({size}once)"


def _address(backbone: Pretrained) -> str:
    return f"{FILE_NAME} from huggingface.co/timm/{backbone.timm_name}"


def _advice(backbone: Pretrained) -> str:
    place = "" if backbone.fingerprint else f" in a folder named {backbone.timm_name},"
    return (
        f"Connect to the internet and try again, or bring {_address(backbone)}{place} and choose "
        "its folder in the window or with `gridlens-cli weights FOLDER`."
    )
