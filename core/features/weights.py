"""Getting a backbone's weights. The download here is the only network access in Gridlens."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
from blake3 import blake3
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from ..arrays import Floats
from ..errors import Cancelled, WeightsError, writing
from ..folders import data_folder, replacing
from ..jobs.progress import SILENT, Progress
from .backbones import PRETRAINED, Pretrained

FILE_NAME = "model.safetensors"


def load_weights(backbone: Pretrained, progress: Progress = SILENT) -> dict[str, Floats]:
    """From a picked folder's copy, else from the Hugging Face cache, else by download."""
    if tensors := _read(_installed(backbone), backbone):
        return tensors
    cached = _cached(backbone)
    if cached and (tensors := _read(cached, backbone)):
        return tensors
    if tensors := _read(_download(backbone, progress, again=bool(cached)), backbone):
        return tensors
    raise WeightsError(f"The download of {backbone.title} arrived damaged. {_advice(backbone)}")


def is_on_disk(backbone: Pretrained) -> bool:
    return _installed(backbone).exists() or _cached(backbone) is not None


def install_weights(source: Path) -> list[Pretrained]:
    """Copy all known weights from a file or folder, so that the USB stick can be pulled."""
    found = []
    for path in [source] if source.is_file() else sorted(source.rglob("*.safetensors")):
        for backbone in PRETRAINED:
            if backbone not in found and (tensors := _read(path, backbone)):
                with replacing(_installed(backbone)) as scratch:
                    save_file(tensors, scratch)
                found.append(backbone)
    if not found:
        wanted = ", or ".join(f"{_address(each)} ({each.title})" for each in PRETRAINED)
        raise WeightsError(
            f"{source} holds no whole copy of weights that Gridlens uses. "
            f"Put {wanted} there and try again."
        )
    return found


def fingerprint(tensors: dict[str, Floats]) -> str:
    """Taken in half precision, so that a half-size copy of the same weights passes too."""
    digest = blake3()
    for name in sorted(tensors):
        if tensors[name].dtype.kind == "f":  # the rest only count batches
            digest.update(name.encode() + tensors[name].astype(np.float16).tobytes())
    return digest.hexdigest(16)


def _installed(backbone: Pretrained) -> Path:
    return data_folder() / "weights" / f"{backbone.timm_name}.safetensors"


def _cached(backbone: Pretrained) -> Path | None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_XET"] = "1"  # its transfers cannot be cancelled from Python
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(f"timm/{backbone.timm_name}", FILE_NAME)
    return Path(found) if isinstance(found, str) else None


def _read(path: Path, backbone: Pretrained) -> dict[str, Floats] | None:
    try:
        if path.stat().st_size > 2e6 * backbone.megabytes:
            return None
        tensors = load_file(path)
    except (OSError, SafetensorError, TypeError):
        return None
    return tensors if fingerprint(tensors) == backbone.fingerprint else None


def _download(backbone: Pretrained, progress: Progress, again: bool) -> Path:
    from huggingface_hub import constants, hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    step = f"Downloading {backbone.title} ({backbone.megabytes} MB, once)"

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


def _address(backbone: Pretrained) -> str:
    return f"{FILE_NAME} from huggingface.co/timm/{backbone.timm_name}"


def _advice(backbone: Pretrained) -> str:
    return (
        f"Connect to the internet and try again, or bring {_address(backbone)} and choose its "
        "folder in the window or with `gridlens-cli weights FOLDER`."
    )
