"""Telling models, players and the user's code apart where their names cannot."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Fingerprint:
    """A name for people, with digests for comparing. A digest that is None is unknown.

    Attributes:
        name: What the user calls the thing.
        content: The digest of a model's weights, a network's shapes or a function's answers. For
            a built-in player it is the spec itself.
        code: The digest of the bytecode.
        runtime: The versions under which that bytecode was read. Only under the same ones can two
            digests of code be compared.
    """

    name: str
    content: str | None = None
    code: str | None = None
    runtime: str | None = None

    @property
    def is_known(self) -> bool:
        """Whether there is more to go by than the name."""
        return self.content is not None or self.code is not None

    def has_content_of(self, other: "Fingerprint") -> bool:
        """Tell whether both contents are known, and are the same."""
        return self.content is not None and self.content == other.content

    def agrees_with(self, other: "Fingerprint") -> bool:
        """Tell whether nothing shows them to differ. Names decide only where no digest can."""
        pairs = [(self.content, other.content)]
        if self.runtime == other.runtime:
            pairs.append((self.code, other.code))
        comparable = [(ours, theirs) for ours, theirs in pairs if ours and theirs]
        if not comparable:
            return self.name == other.name
        return all(ours == theirs for ours, theirs in comparable)

    def __str__(self) -> str:
        if not self.is_known:
            return f"{self.name} (content unknown)"
        if self.content == self.name.lower():  # a spec such as uct:1000 says all there is to say
            return self.name
        mark = digest_of(self.content, self.code) if self.code else self.content
        return f"{self.name} #{mark:.6}"


def digest_of(*parts: object) -> str:
    """Return the SHA-256 of plain values, such as numbers, text, bytes and tuples of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()
