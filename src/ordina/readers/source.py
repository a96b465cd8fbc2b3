"""A file to read: its bytes, unpacked, and the views of them that several formats share."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from ordina.errors import InputError
from ordina.files import PathLike
from ordina.readers import limits
from ordina.text import shortened

if TYPE_CHECKING:
    from zipfile import ZipFile

_PACKERS = {b"\x1f\x8b": "isal.igzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "lzma"}
_PACKED_ENDINGS = (".gz", ".bz2", ".xz")
_HEAD, _TAIL = 4096, 300
_STEP = 1 << 24


class Source:
    """A folder, a file, or with `content` a member of the archive at `path`."""

    def __init__(self, path: PathLike, content: bytes | None = None) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Expected the path of a file, not {type(path).__name__}.")
        # Unlike pathlib's, these functions do not raise on an odd path.
        self.path = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111
        self.name = self.path.name
        self.is_folder = content is None and os.path.isdir(self.path)  # noqa: PTH112
        self._content = content
        self.head = b""
        """The first few thousand bytes, unpacked."""
        if not self.is_folder:
            self._peek()

    def _peek(self) -> None:
        if self._content is None:
            try:
                with self.path.open("rb") as file:
                    self.head = file.read(_HEAD)
                    if not file.seekable():  # a pipe can be read only once
                        self._content = self.head + file.read()
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", None) or error
                raise InputError(f"Cannot read {self.path}: {reason}.") from error
        else:
            self.head = self._content[:_HEAD]
        for magic, packer in _PACKERS.items():
            if self.head.startswith(magic):
                with self.damage("packed file"), self.open() as file:
                    self._content = self._unpack(import_module(packer).open(file), file)
                self.head = self._content[:_HEAD]
                break
        if not self.head.strip() and len(self.head) < _HEAD:
            raise InputError(f"{self.name} is empty. Check that it was saved or copied in full.")

    @property
    def on_disk(self) -> bool:
        """Whether parts of it can be read straight from `path`."""
        return self._content is None

    @property
    def suffix(self) -> str:
        return Path(without_packing(self.name)).suffix.lower()

    @property
    def stem(self) -> str:
        return Path(without_packing(self.name)).stem

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size if self._content is None else len(self._content)

    def open(self) -> IO[bytes]:
        return self.path.open("rb") if self._content is None else io.BytesIO(self._content)

    def read(self) -> bytes:
        if len(self.head) < _HEAD:
            return self.head
        limits.require_text_room(self.name, self.size)
        return self.path.read_bytes() if self._content is None else self._content

    def tail(self) -> bytes:
        """The last few hundred bytes, unpacked."""
        with self.open() as file:
            file.seek(max(self.size - _TAIL, 0))
            return file.read()

    def text(self) -> bytes:
        """The content as UTF-8, with line feeds for line ends."""
        content = self.read()
        if not content.isascii():
            from bs4.dammit import UnicodeDammit

            decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "mac-roman"])
            content = str(decoded.unicode_markup).encode()
        if b"\0" in content:
            raise InputError(
                f"{self.name} is neither text nor in a format that ordina reads. "
                "Save it as CSV or TSV, in UTF-8."
            )
        if b"\r" in content:
            content = _with_line_feeds(content)
        return content.removesuffix(b"\x1a")

    def _unpack(self, unpacked: IO[bytes], packed: IO[bytes]) -> bytes:
        """Read `unpacked` to its end, watching how much of `packed` that takes."""
        content = io.BytesIO()
        while step := unpacked.read(_STEP):
            content.write(step)
            limits.require_modest_unpacking(self.name, packed.tell(), content.tell())
            limits.require_room(self.name, content.tell())
        return content.getvalue()

    @contextmanager
    def archive(self) -> Iterator[ZipFile]:
        """The file as a zip archive. None of its members can unpack to more than it declares."""
        from zipfile import ZipFile

        with self.damage("zip archive"), self.open() as file, ZipFile(file) as archive:
            for member in archive.infolist():
                packed = min(member.compress_size, self.size)
                limits.require_modest_unpacking(self.name, packed, member.file_size)
            limits.require_room(self.name, sum(member.file_size for member in archive.infolist()))
            yield archive

    def damage(self, kind: str) -> Damage:
        return Damage(self.name, kind)


class Damage:
    """Turns whatever a library raises on a broken file into an InputError."""

    def __init__(self, name: str, kind: str) -> None:
        self.name, self.kind = name, kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # A panic in a Rust library is not an Exception.
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if is_failure and not isinstance(error, InputError | ImportError):
            raise self.error(shortened(error, 200).strip(". \n")) from error

    def error(self, cause: str) -> InputError:
        return InputError(
            f"{self.name} is truncated, damaged or not a valid {self.kind}: {cause}. "
            "Copy or export it again."
        )


def _with_line_feeds(text: bytes) -> bytes:
    codes = np.frombuffer(text, np.uint8)
    following = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
    if (following == ord("\n")).all():  # one byte is found several times faster than two
        return text.replace(b"\r", b"")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def without_packing(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(_PACKED_ENDINGS) else name


def beside(folder: Path, *names: str) -> Path | None:
    """The first of these files that is in `folder`, packed or not."""
    paths = (folder / f"{name}{ending}" for name in names for ending in ("", *_PACKED_ENDINGS))
    return next((path for path in paths if path.is_file()), None)
