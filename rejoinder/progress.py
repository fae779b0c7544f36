"""How long a run has left."""

import time
from collections import deque
from collections.abc import Callable

_FIRST_GUESS_SECONDS = 5
_SHORTEST_WINDOW_SECONDS = 60


class TimeLeft:
    """Goes by the pace of a run's later half, since a start or a resumed part is quicker."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._seen: deque[tuple[float, float]] = deque()

    def at(self, done: float) -> str:
        """Notes the share done, and says what is left. It says nothing until it can tell."""
        now, seen = self._clock(), self._seen
        if seen and done < seen[-1][1]:  # a new stage
            seen.clear()
        if not seen or now - seen[-1][0] >= 1:
            seen.append((now, done))
        window = max((now - self._started) / 2, _SHORTEST_WINDOW_SECONDS)
        while len(seen) > 1 and now - seen[1][0] > window:
            seen.popleft()
        then, done_then = seen[0]
        if now - then < _FIRST_GUESS_SECONDS or not done_then < done < 1:
            return ""
        seconds = (now - then) * (1 - done) / (done - done_then)
        hours, minutes = divmod(round(seconds / 60), 60)
        span = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        return f"about {span if seconds >= 90 else f'{seconds:.0f} s'} left"
