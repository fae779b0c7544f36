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
    Path | None, Option(help="A folder from `adapt` or `train`. Default: the shipped weights.")
]
TextFile = Annotated[Path | None, Argument(help="A text file. Default: standard input.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Port = Annotated[int, Option(min=1, max=65535, help="The dashboard's port.")]
Device = Annotated[
    str | None,
    Option(help="Where the models run: cpu (in int8), cuda, cuda:1 or torch-cpu. Default: cpu."),
]
TrainingDevice = Annotated[
    str | None, Option(help="A torch device, such as cpu or cuda. Default: a GPU if there is one.")
]
Labels = Annotated[list[Path], Argument(help="Label files, or folders of them.")]
Posts = Annotated[
    list[Path] | None,
    Option(help="A dump or corpus that holds the labelled comments' text. Can be repeated."),
]
PostStore = Annotated[
    str | None, Option("--db", help="A store that holds the labelled comments' text.")
]
Chains = Annotated[list[Path], Argument(help="Tables of reply chains with their outcomes.")]
Everyday = Annotated[
    list[Path] | None,
    Option(help="A dump of ordinary threads, to count alerts on. Can be repeated."),
]
Subreddit = Annotated[list[str] | None, Option(help="Keep only this subreddit. Can be repeated.")]
Since = Annotated[
    str | None, Option(help="Keep comments from this ISO date or time on (UTC unless it says).")
]
Until = Annotated[
    str | None, Option(help="Keep comments up to this time, or to the end of this date.")
]
Measures = Annotated[
    list[str] | None,
    Option(
        help="responsiveness, standardised, abuse, a kind of abuse, a signal or a tag. "
        "Can be repeated. Default: all but the tags and the kinds of abuse."
    ),
]
Treebanks = Annotated[
    list[Path],
    Argument(help="Folders or tar archives of .rs3 files, or of GUM's .dis and .conllu."),
]
ParserModel = Annotated[
    Path | None,
    Option(
        "--parser",
        help="A folder from `train parser`. Default: the model's own, or the shipped one.",
    ),
]
Kafka = Annotated[str | None, Option(help="Brokers, as HOST:PORT. Default: REJOINDER_KAFKA.")]
PublishTo = Annotated[
    str | None,
    Option("--kafka", help="Publish to the stack's Kafka at HOST:PORT, and tag nothing here."),
]
Addresses = Annotated[
    list[str] | None,
    Argument(
        metavar="[ADDRESSES]...",
        help="Subreddits, the addresses of Lemmy, Discourse or Hacker News as your browser shows "
        "them, or - for JSON lines on standard input. Default: REJOINDER_SUBREDDITS.",
    ),
]
StdinSite = Annotated[str, Option(help="The forum that standard input's posts are from.")]
MetricsPort = Annotated[
    int | None, Option(min=1, max=65535, help="Serve Prometheus metrics on this port.")
]
