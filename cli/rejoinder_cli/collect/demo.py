import threading
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.analyse.dashboard import DEFAULT_PORT
from rejoinder_cli.options import Port, PublishTo
from rejoinder_cli.terminal import notices

if TYPE_CHECKING:
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder_stream.pipeline.pipeline import Pipeline


def demo(
    db: Annotated[
        str | None, Option(help="Keep the results in this store. Default: a temporary one.")
    ] = None,
    port: Port = DEFAULT_PORT,
    speed: Annotated[
        float, Option(min=1, help="Play the comments at this multiple of real time.")
    ] = 6000,
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
    kafka: PublishTo = None,
) -> None:
    """Stream invented discussions through the real model, and open the dashboard."""
    if kafka:
        _publish(kafka, speed)
        return

    from rejoinder_dashboard.server import require_free_port, serve

    require_free_port(port)
    notices.print("Loading the model.")

    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect.embedded import embedded_pipeline

    with TemporaryDirectory(prefix="rejoinder-demo-") as folder:
        # Never REJOINDER_DB: invented comments must not find their way into a real store.
        settings = load_settings(db=db or str(Path(folder) / "demo.db"))
        pseudonyms = Pseudonyms.from_settings(settings)
        with embedded_pipeline(settings, pseudonyms) as pipeline:
            stop = threading.Event()
            feed = threading.Thread(
                target=_feed, args=(settings.db, pipeline, pseudonyms, speed, stop)
            )
            feed.start()
            try:
                serve(settings, port, open_browser=browser)
            finally:
                stop.set()
                feed.join()


def _publish(kafka: str, speed: float) -> None:
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect.publishing import publish
    from rejoinder_stream.pipeline.replay import Pace
    from rejoinder_stream.sources.demo import Demo
    from rejoinder_stream.sources.source import Selection

    settings = load_settings(kafka=kafka)
    pseudonyms = Pseudonyms.from_settings(settings)
    publish([Demo(pseudonyms)], Selection(), Pace(speed), settings, pseudonyms, as_json=False)


def _feed(
    db: str, pipeline: "Pipeline", pseudonyms: "Pseudonyms", speed: float, stop: threading.Event
) -> None:
    from rejoinder.domain.demo import TOWN
    from rejoinder.store.feedback import Feedback
    from rejoinder_stream.pipeline.replay import Pace, replay
    from rejoinder_stream.sources.demo import Demo
    from rejoinder_stream.sources.source import Selection

    def leave_if_stopped(*_: object) -> None:
        if stop.is_set():
            raise SystemExit  # ends this thread only

    story = Demo(pseudonyms)
    try:
        replay([story], pipeline, Selection(), Pace(speed, stop.wait), leave_if_stopped)
        if pipeline.stats.tagged:  # a store that had it all has its mark, on its own dates
            with closing(Feedback(db)) as feedback:
                feedback.mark(TOWN, story.permits_approved_at, "Parking permits approved")
    except RejoinderError as error:
        notices.print(f"Error: {error}")
    else:
        notices.print(
            f"The demo is complete: {pipeline.stats.tagged:,} invented comments tagged. "
            "The dashboard's Overview says what to try, and Ctrl-C stops it."
        )
