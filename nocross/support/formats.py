"""What every stored file says of itself: its format, and the version of nocross that wrote it."""

from typing import Any, NamedTuple

from nocross.support.errors import NocrossError

__version__ = "1.0.0"
WRITTEN_BY = {"nocross": __version__}  # for people to read; no reader depends on it


class NewerFormatError(NocrossError):
    """The file is sound, but this release is too old for it."""


class Format(NamedTuple):
    """One kind of stored file, such as a game record or a model card."""

    name: str
    version: int  # the one that this release writes; it reads all earlier ones too

    @property
    def header(self) -> dict[str, Any]:
        """The keys with which a JSON file of this format begins."""
        return {"format": self.name, "version": self.version, **WRITTEN_BY}

    def require_readable(self, name: object, version: Any, subject: object = "it") -> None:
        """Refuse another format's name, and a version from a later release."""
        if name != self.name:
            raise NocrossError(f"the format of {subject} is not {self.name}")
        if version > self.version:
            raise NewerFormatError(f"{subject} was written by a newer nocross; upgrade to use it")
