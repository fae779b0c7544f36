"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Db = Annotated[
    str | None,
    Option(
        help="The store: a file path or a SQLAlchemy URL. Default: REJOINDER_DB, or rejoinder.db."
    ),
]
Model = Annotated[
    Path | None, Option(help="A folder from `train tagger`. Default: the shipped weights.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Port = Annotated[int, Option(min=1, max=65535, help="The dashboard's port.")]
Device = Annotated[
    str | None, Option(help="A torch device, such as cpu or cuda. Default: a GPU if there is one.")
]
Labels = Annotated[list[Path], Argument(help="Label files, or folders of them.")]
Posts = Annotated[
    list[Path] | None,
    Option(help="A dump or corpus that holds the labelled comments' text. Can be repeated."),
]
Kafka = Annotated[str | None, Option(help="Brokers, as HOST:PORT. Default: REJOINDER_KAFKA.")]
PublishTo = Annotated[
    str | None,
    Option("--kafka", help="Publish to the stack's Kafka at HOST:PORT, and tag nothing here."),
]
Subreddits = Annotated[
    list[str] | None, Argument(help="Their names. Default: REJOINDER_SUBREDDITS.")
]
MetricsPort = Annotated[
    int | None, Option(min=1, max=65535, help="Serve Prometheus metrics on this port.")
]
