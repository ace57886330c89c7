"""Replace a user's file without ever leaving half of it."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imblint.core.errors import UsageError


def replace_file(path: Path, data: bytes, names: Iterable[Path] = ()) -> None:
    """Write through a symbolic link, keeping the mode and, where allowed, the owner.

    Those of the file's other `names` that are hard links stay so.
    """
    target = path.resolve()
    draft = target.with_name(f".imblint-{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "it is read-only or not a regular file")
        with draft.open("xb") as stream:
            if target.exists():
                _copy_permissions(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
        for other in {name.resolve() for name in names} - {target}:
            draft.hardlink_to(target)
            draft.replace(other)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        owner = original.stat()
        with suppress(PermissionError):
            os.chown(draft, owner.st_uid, owner.st_gid)
    shutil.copymode(original, draft)
