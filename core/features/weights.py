"""Getting a backbone's weights. The download here is the only network access in Gridlens."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from blake3 import blake3
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save, save_file
from tqdm import tqdm

from gridlens import resources

from ..arrays import Floats
from ..errors import Cancelled, GridlensError, WeightsError, writing
from ..folders import data_folder, replacing
from ..jobs.progress import SILENT, Progress
from .backbones import EFFICIENTNET_B5, PRETRAINED, Pretrained

FILE_NAME, PACK_SUFFIX = "model.safetensors", ".gridmodel"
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
    """From an installed copy, else from the Hugging Face cache, else by download."""
    for path in _copies(backbone):
        if tensors := _read(path, backbone):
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
        any(each.exists() for each in _copies(backbone)) or _cached(backbone) is not None
    )


def install_weights(source: Path) -> list[Pretrained]:
    """Copy weights from a file or folder, so that the USB stick can be pulled.

    A model pack says what it is. Other known weights are found by content, and the rest by a
    folder that has their timm name.
    """
    files = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
    packs = {each: _packed_in(each) for each in files if each.suffix.lower() == PACK_SUFFIX}
    found = []
    for path in (e for e in files if e in packs or e == source or e.suffix == ".safetensors"):
        for backbone in [packs[path]] if path in packs else (*PRETRAINED, *_named_by(path.parent)):
            if tensors := _read(path, backbone):
                with replacing(_installed(backbone)) as scratch:
                    save_file(tensors, scratch)
                found += [] if backbone in found else [backbone]
                break
    if not found:
        raise WeightsError(
            f"{source} holds no whole copy of weights that Gridlens uses. Put a model pack there, "
            "made by `gridlens-cli pack-models`, and try again."
        )
    return found


def save_pack(backbone: Pretrained, folder: Path, progress: Progress = SILENT) -> Path:
    """In half precision, but for the small arrays: a variance may be too small for that."""
    tensors = load_weights(backbone, progress)
    facts = {"timm_name": backbone.timm_name, "fingerprint": fingerprint(tensors)}
    for name, array in tensors.items():
        if array.ndim > 1 and array.dtype.kind == "f":
            tensors[name] = array.astype(np.float16)
    with replacing(path := folder / f"{backbone.timm_name}{PACK_SUFFIX}") as scratch:
        scratch.write_bytes(save(tensors, facts))
    return path


def _packed_in(path: Path) -> Pretrained:
    """Checks the whole pack."""
    with suppress(OSError, SafetensorError, TypeError, KeyError):
        opened: Any = safe_open(path, "np")
        with opened:
            name, digest = (opened.metadata()[each] for each in ("timm_name", "fingerprint"))
        named = weights_named(name)
        if _read(path, backbone := replace(named, fingerprint=named.fingerprint or digest)):
            return backbone
    raise WeightsError(f"{path} is damaged or cut short, so nothing was installed. Copy it again.")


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


def _copies(backbone: Pretrained) -> list[Path]:
    """The user's, and that which an installer brings."""
    own = _installed(backbone)
    return [own, resources.FOLDER / "weights" / own.with_suffix(PACK_SUFFIX).name]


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
    except OSError, SafetensorError, TypeError:
        return None
    return None if backbone.fingerprint not in ("", fingerprint(tensors)) else tensors


def _download(backbone: Pretrained, progress: Progress, again: bool) -> Path:
    from huggingface_hub import constants, hf_hub_download

    # Not through the environment, which is read only once, perhaps when timm was imported.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # its transfers cannot be cancelled from Python
    # Set-ups for a hub mirror ask for decades, which the HTTP client cannot wait for.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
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


def _advice(backbone: Pretrained) -> str:
    return (
        "Connect to the internet and try again. Or run `gridlens-cli pack-models FOLDER "
        f"{backbone.timm_name}` on a connected computer, and choose that folder here, in the "
        "window or with `gridlens-cli weights FOLDER`."
    )
