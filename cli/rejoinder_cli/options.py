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
Port = Annotated[int, Option(min=1, max=65535, help="The dashboard's port on 127.0.0.1.")]
Device = Annotated[
    str | None, Option(help="A torch device, such as cpu or cuda. Default: a GPU if there is one.")
]
Labels = Annotated[list[Path], Argument(help="Label files, or folders of them.")]
Posts = Annotated[
    list[Path] | None,
    Option(help="A dump or corpus that holds the labelled comments' text. Can be repeated."),
]
