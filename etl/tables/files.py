"""Find and open the text files that people save, whatever their compression, encoding and line ends."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from attendb.errors import InputError

MAX_LINE = 16 << 20
"""Characters in one line, or in one quoted cell that runs over several."""
MAX_WHOLE = 2 << 30
"""Unpacked bytes of a file that has to be held in memory at once."""
MAX_EXPANSION = 250
"""Unpacked size over packed size. Real tables stay under 50."""
EXPANSION_FLOOR = 64 << 20
"""Unpacked bytes below which any expansion is harmless."""

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",  # starts with the UTF-16 mark, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


# Falling back byte by byte takes one pass, even where the first accent is on the millionth line.
codecs.register_error("attendb-cp1252", _as_windows_1252)


def is_hidden(path: Path) -> bool:
    """Whether this is what an editor, Spark or a Mac leaves beside the data."""
    return path.name.startswith((".", "~$", "_"))


def find_files(pattern: Path) -> list[Path]:
    """The file, the files under the folder, or those that the glob matches, in order of name."""
    if pattern.is_file():
        return [pattern]
    # A folder that exists is taken literally, even with brackets in its name.
    root = next(folder for folder in (pattern, *pattern.parents) if folder.is_dir())
    rest = "**/*" if root == pattern else str(pattern.relative_to(root))
    matches = (root / name for name in glob.glob(rest, root_dir=root, recursive=True))  # noqa: PTH207
    found = sorted(path for path in matches if path.is_file() and not is_hidden(path))
    if not found:
        what = "the folder is empty" if root == pattern else "no such file"
        raise InputError(f"{pattern}: {what}. Check the path; in a study it is relative to the study file.")
    return found


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading `path` can fail into errors that name it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(
            f"{path}: no such file. Check the path; in a study it is relative to the study file."
        ) from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the file in it.") from None
    except PermissionError:
        raise InputError(f"{path}: permission denied. Let this account read the file.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or export it again.") from None


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_FLOOR, MAX_EXPANSION * packed):
        raise InputError(
            f"{path} unpacks to more than {MAX_EXPANSION} times its size, the limit. "
            "If it really is your data, unpack it first."
        )


def check_whole(path: Path, size: int) -> None:
    if size > MAX_WHOLE:
        raise InputError(
            f"{path} holds more than {MAX_WHOLE >> 30} GiB, the limit for a file read at once. Split it."
        )


def _only_member(archive: zipfile.ZipFile, path: Path) -> IO[bytes]:
    members = [m for m in archive.infolist() if not m.is_dir() and not is_hidden(Path(m.filename))]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise InputError(f"{path} is an archive of several files, or has a password. Unpack it first.")
    return archive.open(members[0])


def _unpacked(packed: io.BufferedReader, path: Path, stack: ExitStack) -> IO[bytes]:
    magic = packed.peek(10)[:10]
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=packed))
    if magic.startswith(b"BZh") and magic.endswith(b"1AY&SY"):
        return bz2.BZ2File(packed)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(packed)
    if magic.startswith(b"PK\x03\x04"):
        return _only_member(stack.enter_context(zipfile.ZipFile(packed)), path)
    return packed


def _encoding(start: bytes) -> str:
    for mark, name in _BOMS.items():
        if start.startswith(mark):
            return name
    # UTF-16 without a mark: every Latin letter has a zero byte on one side.
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"


class _Bounded(io.RawIOBase):
    """An unpacked stream that refuses to outgrow its file."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._path, self._packed, self._unpacked = stream, path, path.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._unpacked += len(data)
        check_expansion(self._path, self._packed, self._unpacked)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The file's bytes, unpacked if it is gzip, bzip2, xz or a zip of one file."""
    with reading(path), ExitStack() as stack:
        packed = stack.enter_context(path.open("rb"))
        yield io.BufferedReader(_Bounded(stack.enter_context(_unpacked(packed, path, stack)), path), 1 << 16)


def _decoded(stream: io.BufferedReader, newline: str | None) -> io.TextIOWrapper:
    encoding = _encoding(stream.peek()[:4096])
    return io.TextIOWrapper(
        stream, encoding, "attendb-cp1252" if encoding == "utf-8-sig" else "strict", newline
    )


def read_blocks(path: Path, size: int = 1 << 20) -> Iterator[str]:
    """The text in blocks of about `size` characters: whole lines, each ending in a line feed."""
    with open_bytes(path) as stream:
        text = _decoded(stream, newline=None)
        lines = 0
        while block := text.read(size):
            block += text.readline(MAX_LINE)
            if len(block) - block.rfind("\n", 0, -1) - 1 > MAX_LINE:
                row = lines + block.count("\n", 0, -1) + 1
                raise InputError(
                    f"{path}, row {row}: the line is longer than {MAX_LINE:,} characters, the limit. "
                    "Check that this is the right file and that it has line ends."
                )
            if "\0" in block:
                row = lines + block.count("\n", 0, block.index("\0")) + 1
                raise InputError(f"{path}, row {row}: this is not text (a zero byte). Save it as UTF-8 text.")
            lines += block.count("\n")
            block = block.removesuffix("\x1a")  # the end-of-file mark of old Windows tools
            yield block if block.endswith("\n") else block + "\n"


def split_lines(block: str) -> list[str]:
    """The lines of a block. `str.splitlines` would also break at form feeds and Unicode separators."""
    return block.split("\n")[:-1]


def read_lines(path: Path) -> Iterator[str]:
    """The file's lines, without their ends."""
    for block in read_blocks(path):
        yield from split_lines(block)


def read_text(path: Path) -> str:
    """The whole file with its line ends as they are, so that offsets into it hold."""
    blocks, total = [], 0
    with open_bytes(path) as stream:
        text = _decoded(stream, newline="")
        while block := text.read(1 << 20):
            blocks.append(block)
            total += len(block)
            check_whole(path, total)
    return "".join(blocks)
