"""Opening zip files, of which an npz is one, after checking that they can be unpacked."""

import zipfile

from ..errors import InputError
from .files import PathLike, reading

MAX_NPZ_BYTES = 8_000_000_000  # unpacked; all of Human3.6M, prepared, has under 1 GB


def open_zip(path: PathLike) -> zipfile.ZipFile:
    with reading(path):
        try:
            return zipfile.ZipFile(path)
        except NotImplementedError as error:
            raise zipfile.BadZipFile(str(error)) from error


def checked_npz_keys(path: PathLike) -> list[str]:
    """The names of the arrays, once it is known that all can be opened and are within the limit."""
    with reading(path), open_zip(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_NPZ_BYTES:
            raise InputError(f'its {size:,} unpacked bytes are over the limit of {MAX_NPZ_BYTES:,}')
        for name in archive.namelist():
            try:
                archive.open(name.removesuffix('.npy') + '.npy').close()
            except (RuntimeError, KeyError) as error:  # a password, an unknown compression, or no array
                raise zipfile.BadZipFile(str(error)) from error
        return [name.removesuffix('.npy') for name in archive.namelist()]
