"""Settings: flags first, then REJOINDER_* variables, then .env."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv.parser import parse_stream
from pydantic import Field, FilePath, HttpUrl, Secret, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from rejoinder.errors import RejoinderError

# What docker-compose.yml reads from .env for itself.
COMPOSE_NAMES = (
    "COMPOSE_PROFILES",
    "COMPOSE_FILE",
    "COMPOSE_PATH_SEPARATOR",
    "DASHBOARD_NAME",
    "DASHBOARD_PORT",
    "POSTGRES_PASSWORD",
    "POSTGRES_PORT",
    "WORKERS",
)
# Kubernetes sets these for every service, so also for one that is named after us.
_SERVICE_LINK = re.compile(r"\w+(_SERVICE_(HOST|PORT)\w*=|_PORT_\d+_\w+=|_PORT=(tcp|udp)://)")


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
        None, description="A folder from `train`, in place of the shipped weights."
    )
    device: str = Field(
        "cpu", description="Where embedded commands run the models: cpu, cuda or torch-cpu."
    )
    secret: SecretStr | None = Field(
        None,
        min_length=16,
        description="The key for authors' pseudonyms, 16 characters or more. "
        "Without it, one is made in your configuration folder.",
    )
    reader_password: SecretStr | None = Field(
        None, description="With this, `migrate` sets up PostgreSQL's read-only role."
    )
    feedback_password: SecretStr | None = Field(
        None, description="With this, `migrate` sets up the dashboard's PostgreSQL role."
    )
    dashboard_password: SecretStr | None = Field(
        None, min_length=12, description="Browsers must give this, of 12 characters or more."
    )

    alert_threshold: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Stored as the risk that opens an alert, when its value is new.",
    )
    webhook_url: Secret[HttpUrl] | None = Field(None, description="Where live alerts are posted.")
    webhook_format: Literal["slack", "discord", "json"] | None = Field(
        None, description="slack, discord or json. Default: by the URL's host."
    )
    weekly_digest: bool = Field(
        False, description="Post each followed community's digest to the webhook on Mondays."
    )
    webhook_cooldown_minutes: float = Field(
        60, ge=0, le=10_000, description="The least time between two messages about one branch."
    )
    dashboard_url: HttpUrl | None = Field(None, description="With this, messages link to it.")

    subreddits: str = Field(
        "", description="The subreddits and forums' addresses that `watch` and `ingest` follow."
    )
    reddit_client_id: str | None = Field(None, description="Your Reddit app's id.")
    reddit_client_secret: SecretStr | None = Field(None, description="Your Reddit app's secret.")
    reddit_username: str | None = Field(
        None, description="Your Reddit name. Reddit asks for a contact in the user agent."
    )
    reddit_url: str | None = Field(None, description="A stand-in server, in place of Reddit.")
    reddit_requests_per_minute: int = Field(
        100, ge=10, description="Raise it only if Reddit has granted you more."
    )
    forum_requests_per_minute: int = Field(
        90, ge=10, description="The most that each Lemmy or Discourse site is sent."
    )
    discourse_api_keys: dict[str, SecretStr] = Field(
        {}, description='For forums that need one, as JSON: {"HOST": "KEY"}, or "USER:KEY".'
    )
    hackernews_url: str | None = Field(None, description="A stand-in to read as Hacker News.")
    poll_seconds: float = Field(5, gt=0, description="The least time between polls of a listing.")
    recheck_minutes: list[Annotated[float, Field(le=5_000_000)]] = Field(
        [15, 120, 720, 2820],
        description="The ages at which a post is first checked for edits and deletion, as JSON. "
        "Later checks follow at growing intervals.",
    )
    orphan_seconds: float = Field(
        60, ge=0, description="How long a live reply waits for its parent."
    )

    kafka: str | None = Field(None, description="Brokers, as HOST:PORT with commas between.")
    kafka_prefix: str = Field(
        "rejoinder", pattern=r"^[\w.-]+$", description="Starts the topics' and the group's names."
    )
    kafka_partitions: int = Field(12, ge=1, description="Partitions of a new posts topic.")
    kafka_replicas: int = Field(1, ge=1, description="Replicas of a new topic.")
    kafka_retention_hours: int = Field(48, ge=1, description="How long a new topic keeps text.")
    kafka_session_seconds: float = Field(
        30, ge=6, le=90, description="How long a silent worker keeps its partitions."
    )
    kafka_tls: bool = Field(False, description="Use TLS, and check the brokers' certificates.")
    kafka_ca_file: FilePath | None = Field(None, description="Trust this authority. Turns TLS on.")
    kafka_cert_file: FilePath | None = Field(
        None, description="A client certificate and its key, in one PEM file. Turns TLS on."
    )
    kafka_username: str | None = Field(None, description="Turns SASL on.")
    kafka_password: SecretStr | None = Field(None, description="The SASL password.")
    kafka_sasl_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = Field(
        "SCRAM-SHA-512", description="SCRAM-SHA-512, SCRAM-SHA-256, or PLAIN (over TLS only)."
    )

    triton: str = Field("127.0.0.1:8001", description="Triton's gRPC address.")
    batch_size: int = Field(
        256, ge=1, le=4096, description="The most messages that a worker takes at once."
    )
    batch_seconds: float = Field(0.2, gt=0, description="How long it waits for a batch to fill.")
    metrics_host: str = Field("127.0.0.1", description="Where `--metrics-port` listens.")


def load_settings(**flags: Any) -> Settings:
    """Reads the settings, and refuses a mistyped name or value. A flag of None is not given."""
    try:
        for name, value in os.environ.items():
            if not _SERVICE_LINK.match(f"{name}={value}"):
                _refuse_if_mistyped(name)
        for name in _names_in_env_file():
            _refuse_if_mistyped(name)
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except UnicodeDecodeError:
        raise RejoinderError(".env is not UTF-8 text. Save it as UTF-8.") from None
    except SettingsError as error:
        raise RejoinderError(
            f"A setting is not valid JSON ({error}). Write a list as [1, 2]."
        ) from None
    except ValidationError as error:
        # Pydantic's own message quotes the value, which may be a secret.
        fault = error.errors()[0]
        name = f"REJOINDER_{str(fault['loc'][0]).upper()}"
        raise RejoinderError(f"{name}: {fault['msg']}. Correct or unset it.") from None


def _names_in_env_file() -> Iterator[str]:
    if not Path(".env").is_file():
        return
    with Path(".env").open(encoding="utf-8-sig") as file:
        for name, value, (text, first_line), is_broken in parse_stream(file):
            if is_broken or (name and (value is None or not re.fullmatch(r"[\w.-]+", name))):
                # The line itself is not shown, since it may hold a secret.
                line = first_line + text[: len(text) - len(text.lstrip())].count("\n")
                raise RejoinderError(
                    f"Line {line} of .env is not NAME=value. Mend it, and check its quotes."
                )
            if name:
                yield name


def _refuse_if_mistyped(name: str) -> None:
    """Other programs' names are left alone, since they may share the environment and .env."""
    prefix, _, rest = name.upper().replace("-", "_").partition("_")
    known = {field.upper(): f"REJOINDER_{field.upper()}" for field in Settings.model_fields}
    if name.upper() in known.values() or not get_close_matches(prefix, ["REJOINDER"], cutoff=0.85):
        return
    known = {each: each for each in COMPOSE_NAMES} | known
    closest = get_close_matches(rest, known, n=1)
    remedy = f"Did you mean {known[closest[0]]}?" if closest else "docs/reference.md lists them."
    raise RejoinderError(f"{name} is not a setting. {remedy}")
