import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder.wording import counted
from rejoinder_cli.options import Db

_PSEUDONYM = re.compile(r"u_[0-9a-f]{16}")


def purge(
    db: Db = None,
    older_than: Annotated[
        float | None,
        Option(min=0, max=36_500, metavar="DAYS", help="Posts written more than so many days ago."),
    ] = None,
    thread: Annotated[
        list[str] | None, Option(help="A thread's id or address. Can be repeated.")
    ] = None,
    author: Annotated[
        list[str] | None, Option(help="A Reddit name, or its pseudonym. Can be repeated.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the posts, and erase nothing.")
    ] = False,
) -> None:
    """Erase posts' text and authors for good. Tags and trends stay.

    With several kinds of filter, only the posts that match them all are erased.
    """
    from rejoinder.domain.post import bare_id
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder.store.database import require_store
    from rejoinder.store.erasure import Purge
    from rejoinder.store.writer import Store

    if older_than is None and not thread and not author:
        raise RejoinderError("Nothing is chosen. Give --older-than, --thread or --author.")
    settings = load_settings(db=db)
    require_store(settings.db)
    with Store(settings.db) as store:
        authors = [name for name in author or [] if _PSEUDONYM.fullmatch(name)]
        if names := [name for name in author or [] if name not in authors]:
            pseudonyms = Pseudonyms.from_settings(settings)
            store.require_secret(pseudonyms.fingerprint)  # another secret would match nobody
            authors += [pseudonyms.of(name.strip("/ ").rpartition("/")[2]) for name in names]
        before = None if older_than is None else datetime.now(UTC) - timedelta(days=older_than)
        threads = [
            bare_id(name.rpartition("/comments/")[2].strip().partition("/")[0])
            for name in thread or []
        ]
        with store.transaction() as transaction:
            if unknown := [name for name in threads if not transaction.posts.has_thread(name)]:
                raise RejoinderError(f"The store has no thread {unknown[0]!r}. Check its id.")
        posts = counted(sum(store.purge(Purge(before, threads, authors), dry_run)), "post")
    print(f"This would erase {posts}." if dry_run else f"Erased the text and authors of {posts}.")
