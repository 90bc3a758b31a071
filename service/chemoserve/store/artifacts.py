"""Models and training inputs as joblib files, each named by the SHA-256 of its bytes.

Loading one runs a pickle. So only bytes that this service wrote are loaded, after their digest has matched
the one in the database, and no route accepts them.
"""

import hashlib
import io
import os
import pickle
import tempfile
from pathlib import Path
from typing import Any, Literal

import fsspec
from fsspec.implementations.local import LocalFileSystem, make_path_posix

from chemoserve.errors import StorageError, UnusableVersionError

Shelf = Literal["inputs", "models"]


def write_durably(path: Path, *pieces: bytes | memoryview, replace: bool = True) -> None:
    """All of the file or none of it, even across a power cut. Only its owner can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(handle)
        (os.replace if replace else os.link)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class _Pieces:
    """A file that keeps what is written to it without copying it."""

    def __init__(self) -> None:
        self.pieces: list[memoryview] = []
        self.digest, self._size = hashlib.sha256(), 0

    def write(self, content: Any) -> None:
        self.pieces.append(piece := pickle.PickleBuffer(content).raw())
        self.digest.update(piece)
        self._size += len(piece)

    def tell(self) -> int:
        return self._size


class Artifacts:
    def __init__(self, url: str) -> None:
        if "://" in url:
            self._files, self._root = fsspec.url_to_fs(url)
        else:  # fsspec would read a "::" in a folder's name as a chain of file systems
            self._files, self._root = LocalFileSystem(), make_path_posix(url.removeprefix("file:"))

    def put(self, shelf: Shelf, plain: Any) -> str:
        import joblib  # slow to import

        # joblib copies each array while it holds the GIL. Inputs are large, and it reads a plain pickle as well.
        (pickle.dump if shelf == "inputs" else joblib.dump)(plain, file := _Pieces(), protocol=5)
        digest = file.digest.hexdigest()
        try:
            if isinstance(self._files, LocalFileSystem):
                _write_artifact(Path(self._path(shelf, digest)), file.pieces)
            else:
                self._files.pipe_file(self._path(shelf, digest), b"".join(file.pieces))
        except Exception as error:  # each file system has its own
            raise StorageError(f"the artifact store cannot be written: {_cause(error)}") from error
        return digest

    def get(self, shelf: Shelf, digest: str) -> tuple[Any, int]:
        """The stored value, and its size in bytes."""
        import joblib

        try:
            content = self._files.cat_file(self._path(shelf, digest))
        except FileNotFoundError:
            raise UnusableVersionError(f"{shelf}/{digest}.joblib is missing from the artifact store") from None
        except Exception as error:
            raise StorageError(f"the artifact store cannot be read: {_cause(error)}") from error
        if hashlib.sha256(content).hexdigest() != digest:
            raise UnusableVersionError(f"{shelf}/{digest}.joblib is damaged; restore it from a backup")
        return joblib.load(io.BytesIO(content)), len(content)

    def _path(self, shelf: Shelf, digest: str) -> str:
        return f"{self._root}/{shelf}/{digest}.joblib"


def _write_artifact(path: Path, pieces: list[memoryview]) -> None:
    try:
        write_durably(path, *pieces)
    except PermissionError:  # Windows replaces no file that is being read, as when the same data are posted twice
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != path.stem:
            raise


def _cause(error: Exception) -> str:
    """Without the paths and addresses that the full message may hold."""
    return getattr(error, "strerror", None) or type(error).__name__
