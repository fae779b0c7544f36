"""Authors become keyed pseudonyms before anything is stored or sent."""

import contextlib
import hmac
import os
import re
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_config_path

from rejoinder.domain.post import REDDIT
from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings

HASHED = "h_"  # what `Pseudonyms.hashed` starts with


def is_pseudonym(text: str) -> bool:
    return re.fullmatch(r"u_[0-9a-f]{16}", text) is not None


class Pseudonyms:
    def __init__(self, secret: str) -> None:
        self._key = secret.encode()

    @classmethod
    def from_settings(cls, settings: Settings) -> "Pseudonyms":
        if settings.secret:
            return cls(settings.secret.get_secret_value())
        return cls(_kept_secret(user_config_path("rejoinder", ensure_exists=True) / "secret"))

    def of(self, author: str, site: str = REDDIT) -> str:
        """An author's pseudonym. One name on two sites is two people."""
        role = "author" if site == REDDIT else f"author on {site} "
        return "u_" + self._digest(f"{role}:{author.lower()}")

    def unless_one_already(self, author: str, site: str) -> str:
        """For a file that says it is our own export. A name in it must still never be stored."""
        return author if is_pseudonym(author) else self.of(author, site)

    def hashed(self, pseudonym: str, post_name: str) -> str:
        """Stands for one post's writer. Only the secret links it to them, or to another post."""
        return HASHED + self._digest(f"writer of {post_name} :{pseudonym}")

    @property
    def fingerprint(self) -> str:
        """Tells two secrets apart without giving either away."""
        return self._digest("fingerprint")

    def _digest(self, message: str) -> str:
        return hmac.digest(self._key, message.encode(), "sha256")[:8].hex()


def _kept_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished, private file means that two first runs agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(32))
            draft.flush()
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    if not (secret := path.read_text().strip()):
        raise RejoinderError(
            f"{path} is empty, and anyone could undo pseudonyms made with no secret. "
            "Restore it, or remove it to have a new one made."
        )
    return secret
