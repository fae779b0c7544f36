"""An outage is waited out, never skipped."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from rejoinder.errors import OutageError

T = TypeVar("T")

log = logging.getLogger(__name__)


def wait_out(
    step: Callable[[], T],
    sleep: Callable[[float], None] = time.sleep,
    on_outage: Callable[[str], None] = lambda cause: None,
) -> T:
    def report(state: RetryCallState) -> None:
        cause = str(state.outcome and state.outcome.exception())
        log.warning("%s Trying again in %.0f s.", cause, state.upcoming_sleep)
        on_outage(cause)

    retrying = Retrying(
        retry=retry_if_exception_type(OutageError),
        wait=wait_exponential(multiplier=1, max=10),
        before_sleep=report,
        sleep=sleep,
    )
    return retrying(step)
