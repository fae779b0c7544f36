"""Settings: flags first, then REJOINDER_* variables, then .env."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from rejoinder.errors import RejoinderError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="REJOINDER_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    db: str = Field(
        "rejoinder.db", repr=False, description="The store: a file path or a SQLAlchemy URL."
    )
    model: Path | None = Field(
        None, description="A folder from `train tagger`, in place of the shipped weights."
    )
    secret: SecretStr | None = Field(
        None,
        min_length=16,
        description="The key for authors' pseudonyms, 16 characters or more. "
        "Without it, one is made in your configuration folder.",
    )


def load_settings(**flags: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except UnicodeDecodeError:
        raise RejoinderError(".env is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as error:
        # Pydantic's own message quotes the value, which may be a secret.
        fault = error.errors()[0]
        name = f"REJOINDER_{str(fault['loc'][0]).upper()}"
        raise RejoinderError(f"{name}: {fault['msg']}. Correct or unset it.") from None
