"""Unpacking ZIP files that someone else made, in bounded memory."""

from collections.abc import Iterator
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

_CHUNK = 2**22


def unpacked_size(archive: ZipFile) -> int:
    """As declared. `chunks` gives no more than that."""
    return sum(each.file_size for each in archive.infolist())


def chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    """`ZipFile.read` unpacks up to a gigabyte before it looks at the declared size."""
    if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile(f"{name} is packed in an unusual way")  # the others have no such bound
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK):
            yield chunk


def read_member(archive: ZipFile, name: str) -> bytes:
    return b"".join(chunks(archive, name))
