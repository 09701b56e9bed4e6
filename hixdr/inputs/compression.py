"""Read a file's content, unpacking it if its first bytes say that it is compressed.

An open file in, pieces of its content out. Pieces are taken as the decompressor gives them, so an archive that is cut
off or damaged still yields all that comes before the break.
"""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase, BufferedReader

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GZIP = b"\x1f\x8b"
_OPENERS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    GZIP: lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
    b"\x50\x2a\x4d\x18": zstd.ZstdFile,  # pzstd begins with a frame to skip
}
# A decompressor that meets damage drops the piece it was working on.
_LARGEST_UNPACKED_PIECE = 1 << 16


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_OPENERS))


def content(file: BufferedReader, size: int, warn: Callable[[str], None]) -> Iterator[bytes]:
    """Pieces of at most `size` bytes."""
    head = file.peek(8)
    stream: BufferedIOBase = file
    for magic, opener in _OPENERS.items():
        if head.startswith(magic):
            stream, size = opener(file), min(size, _LARGEST_UNPACKED_PIECE)
    try:
        while piece := stream.read1(size):
            yield piece
    except EOFError:
        warn("the archive is cut off; it was read up to there")
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        warn(f"the file is damaged ({error}); it was read up to there")
