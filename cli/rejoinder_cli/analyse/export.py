from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder.wording import counted
from rejoinder_cli.options import Db, Since, Subreddit, Until
from rejoinder_cli.terminal import notices, printable, progress_bar


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    CONVOKIT = "convokit"


def export(
    out: Annotated[Path, Argument(help="A new file, or for ConvoKit a new folder.")],
    db: Db = None,
    form: Annotated[
        Format | None,
        Option("--format", case_sensitive=False, help="Default: by the suffix, .csv or .parquet."),
    ] = None,
    subreddit: Subreddit = None,
    since: Since = None,
    until: Until = None,
    thread: Annotated[str | None, Option(help="Keep only this thread.")] = None,
    tag: Annotated[
        str | None, Option(help="Keep only comments with this tag or signal, or with abuse.")
    ] = None,
    text: Annotated[bool, Option(help="Include the comments' text and the titles.")] = True,
    model_version: Annotated[
        str | None, Option(help="An earlier model's results. Default: the active one's.")
    ] = None,
) -> None:
    """Write tagged comments as CSV, Parquet or a ConvoKit corpus, with a manifest."""
    import secrets

    import rejoinder
    from rejoinder.export.run import Export
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.filters import search_in

    name = form or out.suffix.lower().removeprefix(".")
    if name not in list(Format):
        raise RejoinderError(f"{out} names no format. Give --format csv, parquet or convokit.")
    settings = load_settings(db=db)
    with rejoinder.open(settings.db) as reader, progress_bar() as show:
        search = replace(search_in(reader, subreddit, since, until), thread_id=thread, tag=tag)
        pseudonyms = Pseudonyms.from_settings(settings)
        if not reader.has_secret(pseudonyms.fingerprint):
            pseudonyms = Pseudonyms(secrets.token_hex())
        job = Export(reader, search, model_version, pseudonyms, with_text=text)
        manifest = job.write(out, name, lambda n, done: show(f"{n:,} written", done))
    print(printable(f"Wrote {counted(job.comments, 'comment')} to {out}, and {manifest}."))
    notices.print("It is not anonymous: a comment's id or text can be looked up on its site.")
