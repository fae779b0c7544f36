"""Runs the model on a claimed batch, outside any transaction, and says whose fault a failure is."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from rejoinder.domain.tagging import Tagger, Tagging, Turn
from rejoinder.domain.text import storable
from rejoinder.errors import OutageError
from rejoinder.store.leases import LEASE
from rejoinder.store.writer import Store

_RENEWALS_A_LEASE = 3
_LONGEST_CAUSE = 200
_SHORTEST_QUOTATION = 16
_PLAIN_EXCHANGE = (
    Turn("Is the library open today?", tags=frozenset(), is_submission=True),
    Turn("Yes, until six.", 0, title="Is the library open today?", is_top_level=True),
)


class BatchError(Exception):
    """The model works, but not on some post of this batch. The message quotes no post."""


def annotate(tagger: Tagger, turns: Sequence[Turn]) -> dict[int, Tagging]:
    """Tag the turns. Raise BatchError where they are to blame, and otherwise OutageError."""
    try:
        return tagger.tag(turns)
    except OutageError:
        raise
    except Exception as error:
        # Without this check, a broken model would have every post in the store set aside.
        _require_working(tagger)
        raise BatchError(_cause(error, turns)) from None


@contextmanager
def renewing(store: Store, names: Collection[str]) -> Iterator[None]:
    """Keep these posts' leases for as long as the model takes."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / _RENEWALS_A_LEASE):
            with suppress(OutageError), store.transaction() as transaction:
                transaction.leases.renew(names)

    renewer = threading.Thread(target=renew, name="leases", daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()


def _require_working(tagger: Tagger) -> None:
    try:
        tagger.tag(_PLAIN_EXCHANGE)
    except OutageError:
        raise
    except Exception as error:
        raise OutageError(
            f"The model fails on any text ({_cause(error, ())}). "
            "Check its files and its memory. What was stored is kept, and will be tagged."
        ) from None


def _cause(error: Exception, turns: Sequence[Turn]) -> str:
    """The error in one line. It is stored where no deletion reaches, so it may quote no post."""
    words = storable(str(error)).strip().partition("\n")[0][:_LONGEST_CAUSE]
    texts = {text for turn in turns for text in (turn.text, turn.title) if text}
    runs = [words[i : i + _SHORTEST_QUOTATION] for i in range(len(words) - _SHORTEST_QUOTATION + 1)]
    quotes = any(text in words or any(run in text for run in runs) for text in texts)
    return type(error).__name__ + ("" if quotes or not words else f": {words}")
