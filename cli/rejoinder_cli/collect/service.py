"""What the commands that run until stopped have in common."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

import rejoinder
from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_cli.terminal import notices
from rejoinder_stream.metrics import StatusCollector, serve_metrics
from rejoinder_stream.outages import wait_out
from rejoinder_stream.sources.live.addresses import Address, parse_addresses

if TYPE_CHECKING:
    from rejoinder_stream.kafka.broker import Broker


@contextmanager
def until_stopped() -> Iterator[None]:
    """SIGTERM, like Ctrl-C, is how such a command is meant to end."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)
    notices.print("Stopped.")


def addresses_to_follow(given: list[str] | None, site: str, settings: Settings) -> list[Address]:
    if addresses := parse_addresses(given or [settings.subreddits], site):
        return addresses
    raise RejoinderError("No subreddit or forum is named. Give some, or set REJOINDER_SUBREDDITS.")


def shared_store(settings: Settings) -> Store:
    """The stack's processes must meet in one store, so the default file will not do."""
    if "db" not in settings.model_fields_set:
        raise RejoinderError("The stack's store is not named. Give --db or REJOINDER_DB.")
    return wait_out(lambda: Store(settings.db))


def expose_metrics(port: int | None, settings: Settings, broker: "Broker | None" = None) -> None:
    if port is None:
        return
    reader, lag = rejoinder.open(settings.db), None
    if broker:
        from rejoinder_stream.kafka import offsets

        lag = partial(offsets.lag, broker, reader)
    serve_metrics(settings.metrics_host, port, StatusCollector(reader.status, lag))
