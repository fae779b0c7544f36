"""Time, as the collector sees it. Tests put a clock in its place that never waits."""

import time
from datetime import UTC, datetime


class Clock:
    def time(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> datetime:
        """Gives the time in whole seconds, as posts have it."""
        return datetime.fromtimestamp(int(self.time()), UTC)
