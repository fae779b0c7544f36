"""Prometheus metrics: this process's latency, and the whole deployment's status."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from cachetools.func import ttl_cache
from prometheus_client import REGISTRY, Histogram, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.store.health import Status

_STATUS_SECONDS = 60

LATENCY = Histogram(
    "rejoinder_latency_seconds",
    "From a post's arrival to the commit of its batch's tags.",
    buckets=(0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300),
)


class StatusCollector(Collector):
    def __init__(self, status: Callable[[], Status], lag: Callable[[], int] | None) -> None:
        # It sums the whole rollup, and health checks ask often.
        self._status = ttl_cache(maxsize=1, ttl=_STATUS_SECONDS)(status)
        self._lag = lag

    def describe(self) -> list[GaugeMetricFamily]:
        return []  # so that registering asks no service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        is_up = True
        try:
            yield from _status_gauges(self._status())
            if self._lag:
                yield _gauge("kafka_lag", "Messages that are not yet in the store.", self._lag())
        except OutageError:
            is_up = False
        yield _gauge("services_up", "0 when the store or Kafka did not answer.", is_up)


def serve_metrics(host: str, port: int, collector: Collector) -> None:
    REGISTRY.register(collector)
    try:
        start_http_server(port, host)
    except OSError as error:
        cause = error.strerror
        raise RejoinderError(
            f"{host}:{port} cannot be used ({cause}). Give another --metrics-port."
        ) from None


def _status_gauges(status: Status) -> Iterator[GaugeMetricFamily]:
    yield _gauge("posts_due", "Posts that are stored and not yet processed.", status.due)
    yield _gauge("waiting_orphans", "Replies that wait for a parent.", status.waiting_orphans)
    yield _gauge("lookups_due", "Posts that the ingestor has yet to fetch.", status.lookups_due)
    yield _gauge("gaps", "Recorded gaps in collection.", len(status.gaps))
    yield _gauge("rejected", "Records that could not be read.", status.rejected)
    yield _gauge("workers", "Workers heard from in the last minute.", len(status.workers))
    oldest = ((each.site, each.due_since) for each in status.rechecks)
    about = "When the check for deletion that has waited longest fell due."
    yield _labelled("oldest_recheck_timestamp_seconds", about, "site", oldest)
    versions = [(status.model_version, 1)] if status.model_version else []
    yield _labelled("model_info", "The model that the views show.", "version", versions)
    for name, about, field in (
        ("tagged_comments", "Comments tagged.", "tagged"),
        (
            "last_comment_timestamp_seconds",
            "When the newest comment was written.",
            "last_comment_at",
        ),
        ("last_poll_timestamp_seconds", "When the forum last answered.", "polled_at"),
    ):
        values = ((each.subreddit, getattr(each, field)) for each in status.subreddits)
        yield _labelled(name, about, "subreddit", values)


def _gauge(name: str, about: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"rejoinder_{name}", about, value)


def _labelled(
    name: str, about: str, label: str, values: Iterable[tuple[str, float | datetime | None]]
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"rejoinder_{name}", about, labels=[label])
    for key, value in values:
        if value is not None:
            gauge.add_metric([key], value.timestamp() if isinstance(value, datetime) else value)
    return gauge
