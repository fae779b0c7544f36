import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rejoinder.domain.post import REDDIT, Site, bare_id, is_web_address, site_name
from rejoinder.errors import RejoinderError
from rejoinder.wording import counted
from rejoinder_cli.options import Db
from rejoinder_cli.terminal import printable

if TYPE_CHECKING:
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.store.erasure import Erasure, Purge
    from rejoinder.store.writer import Store

_PROFILE = re.compile(r"(?P<forum>.*/)?(u/|user/|user\?id=)(?P<name>[^/?#&]+).*")


def purge(
    db: Db = None,
    older_than: Annotated[
        float | None,
        Option(
            min=0,
            max=36_500,
            metavar="DAYS",
            help="Posts written more than so many days ago; 0 is all. Without --thread or "
            "--author, the context of newer posts is kept for up to a week longer.",
        ),
    ] = None,
    active_too: Annotated[
        bool, Option("--active-too", help="Erase that context of active threads too.")
    ] = False,
    thread: Annotated[
        list[str] | None, Option(help="A thread's id or address. Can be repeated.")
    ] = None,
    author: Annotated[
        list[str] | None,
        Option(help="A user's name, profile address or pseudonym. Can be repeated."),
    ] = None,
    site: Annotated[
        str | None,
        Option(help="Only this site's posts. Default for a name: the store's one site, or Reddit."),
    ] = None,
    wipe: Annotated[
        bool,
        Option(
            "--wipe",
            help="Clear the files of erased text, however long PostgreSQL is locked for it. "
            "It needs no filter.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the posts, and erase nothing.")
    ] = False,
) -> None:
    """Erase posts' text and authors for good. Tags and trends stay.

    With several kinds of filter, only the posts that match them all are erased.
    """
    from rejoinder.pseudonyms import Pseudonyms, is_pseudonym
    from rejoinder.settings import load_settings
    from rejoinder.store.database import require_store
    from rejoinder.store.erasure import Purge
    from rejoinder.store.writer import Store

    is_chosen = older_than is not None or thread or author
    if not (is_chosen or (wipe and not site)):
        raise RejoinderError("Nothing is chosen. Give --older-than, --thread or --author.")
    settings = load_settings(db=db)
    require_store(settings.db)
    with Store(settings.db) as store:
        if is_chosen:
            erasure = store.erasure()
            has_names = not all(map(is_pseudonym, author or []))
            site = _site(erasure, site) if site is not None or has_names else None
            chosen = Purge(
                datetime.now(UTC) - timedelta(days=older_than) if older_than else None,
                [found for name in thread or [] for found in _threads(erasure, name, site)],
                site=site,
                spares_context=not (active_too or thread or author),
            )
            if author:
                pseudonyms = Pseudonyms.from_settings(settings)
                store.require_secret(pseudonyms.fingerprint)  # another secret would miss posts
                authors = [found for name in author for found in _authors(pseudonyms, name, site)]
                chosen = replace(chosen, authors=authors, hashed=pseudonyms.hashed)
            _erase(erasure, chosen, dry_run)
        if not dry_run:
            _wipe(store, wipe)


def _site(erasure: "Erasure", given: str | None) -> str:
    sites = erasure.sites() or [REDDIT]
    if given in sites:
        return given  # such as a forum in a folder, which its host alone does not name
    site = site_name(given) if given is not None else sites[0] if len(sites) == 1 else REDDIT
    if site not in sites:
        raise RejoinderError(f"The store has no post of {site}. Give --site: {', '.join(sites)}.")
    return site


def _threads(erasure: "Erasure", typed: str, site: str | None) -> list[str]:
    typed = typed.strip()
    id_ = bare_id(typed.rpartition("/comments/")[2].partition("/")[0])
    sites = [site] if site else erasure.sites()
    ids = [typed, id_, *([Site(sites[0]).thread_id(typed)] if len(sites) == 1 else [])]
    if found := erasure.threads_named(ids, typed if is_web_address(typed) else None):
        return found
    raise RejoinderError(f"The store has no thread {typed!r}. Check its id, or give its --site.")


def _authors(pseudonyms: "Pseudonyms", typed: str, site: str | None) -> set[str]:
    from rejoinder.pseudonyms import is_pseudonym

    if is_pseudonym(typed):
        return {typed}
    names = typed, _user_name(typed, site or REDDIT)
    # Before 0.4.0, every site's authors got Reddit's pseudonyms.
    return {pseudonyms.of(name, each) for name in names for each in (site or REDDIT, REDDIT)}


def _user_name(typed: str, site: str) -> str:
    """The name as that site has it: `ann`, or `ann@far.example` for a guest from another."""
    name = typed.strip("/ ").lower().removeprefix("@")
    if profile := _PROFILE.fullmatch(name):
        name, home = profile["name"], site_name(profile["forum"] or "")
        name += f"@{home}" if home and "@" not in name else ""
    return name.removesuffix(f"@{site_name(site)}")


def _erase(erasure: "Erasure", chosen: "Purge", dry_run: bool) -> None:
    from rejoinder.store.erasure import CONTEXT_GRACE

    purged = erasure.run(chosen, dry_run)
    posts = counted(purged.erased, "post") + (f" on {chosen.site}" if chosen.site else "")
    verb = "This would erase" if dry_run else "Erased the text and authors of"
    print(printable(f"{verb} {posts}."))
    if purged.context:
        print(
            f"Kept {counted(purged.context, 'older post')} that active threads need as context, "
            f"for at most {CONTEXT_GRACE.days} days more. --active-too erases them."
        )
    if purged.undated:
        print(
            f"Kept {counted(purged.undated, 'post')} whose age is unknown. "
            "--thread erases them, and --older-than 0 erases posts of any age."
        )
    if chosen.authors and (unclaimed := erasure.without_author(chosen)):
        print(
            f"The author of {counted(unclaimed, 'other post')} was never known, as when an account "
            "was deleted first. Only --thread or --older-than can find such a post."
        )


def _wipe(store: "Store", at_any_cost: bool) -> None:
    from rejoinder.store.wiping import Wipe

    left = "No query can see erased text, but the store's files still hold copies of it"
    match store.wipe(at_any_cost):
        case Wipe.DONE:
            print("The store's files are wiped of erased text.")
        case Wipe.TOO_SLOW:
            print(
                f"{left}, until new posts overwrite them. `rejoinder purge --wipe` clears them "
                "now, and locks the store meanwhile."
            )
        case Wipe.HELD:
            raise RejoinderError(
                f"{left}, for an open query or transaction. Run this again once it has ended."
            )
        case Wipe.KEPT:
            raise RejoinderError(
                f"{left}. Run this again as the tables' owner, once no long transaction or "
                "replica of the server needs old rows."
            )
