"""Packs files as people do."""

import ctypes
import gzip
import io
import tarfile
import zipfile

_ZSTD = ctypes.CDLL("libzstd.so.1")
_ZSTD.ZSTD_compress.restype = ctypes.c_size_t


def zstd(content):
    out = ctypes.create_string_buffer(2 * len(content) + 1024)
    sizes = [ctypes.c_size_t(len(each)) for each in (out, content)]
    size = _ZSTD.ZSTD_compress(out, sizes[0], content, sizes[1], 3)
    return out.raw[:size]


def packed(name, content):
    """As the end of `name` says."""
    pack = {"gz": gzip.compress, "zst": zstd}.get(name.rpartition(".")[2], bytes)
    return pack(content)


def archive(name, files):
    """A zip or a tar, as the end of `name` says, of the contents in `files` by their paths."""
    out = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped:
            for path, content in files.items():
                zipped.writestr(path, content)
        return out.getvalue()
    mode = {"tgz": "w:gz", "xz": "w:xz", "bz2": "w:bz2"}.get(name.rpartition(".")[2], "w")
    with tarfile.open(fileobj=out, mode=mode) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed(name, out.getvalue())
