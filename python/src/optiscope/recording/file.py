"""The file: a signature, and then records that are only ever appended."""

import json
import os
import struct
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

SIGNATURE = b"\x89OPTISCOPE\r\n"
VERSION = 1
# The largest file that the viewer opens.
MOST_BYTES = 2**29


class RecordFile:
    """Never raises once it is open: when a write fails, it warns and takes no more."""

    def __init__(self, path: str | os.PathLike[str], overwrite: bool) -> None:
        self.path = Path(path)
        self.size = 0
        try:
            # Unbuffered, so that a killed run loses at most the record that it was writing.
            self._file = self.path.open("wb" if overwrite else "xb", buffering=0)
        except FileExistsError as error:
            advice = "Choose another name, or pass overwrite=True"
            raise FileExistsError(error.errno, f"The file exists. {advice}", str(path)) from None
        self._append(SIGNATURE + struct.pack("<I", VERSION))

    @property
    def closed(self) -> bool:
        return self._file.closed

    def write(self, head: Mapping[str, object], arrays: Mapping[str, Tensor] | None = None) -> None:
        text = json.dumps(head, separators=(",", ":"), allow_nan=False).encode()
        packed = save(dict(arrays)) if arrays else b""
        lengths = struct.pack("<II", len(text), len(packed))
        checks = struct.pack("<II", zlib.crc32(lengths), zlib.crc32(text + packed))
        self._append(lengths + checks + text + packed)

    def _append(self, record: bytes) -> None:
        if self.closed:
            return
        if self.size + len(record) > MOST_BYTES:
            self.give_up("it has reached 512 MiB, the most that can be opened; raise `every`")
            return
        try:
            rest = memoryview(record)
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(record)
        except OSError as error:
            self.give_up(str(error))

    def give_up(self, reason: str) -> None:
        if not self.closed:
            self.close()
            self._warn(f"stopped recording to {self.path} ({reason}). Training goes on")

    def close(self) -> None:
        try:
            self._file.close()
        except OSError as error:
            # A network's file system may report a full disk only now.
            self._warn(f"could not finish {self.path} ({error})")

    @staticmethod
    def _warn(what: str) -> None:
        message = f"Optiscope {what}, and the file opens up to its last whole record."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
