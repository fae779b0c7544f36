"""Keeps two forums apart whose sites are named after like-named files, such as comments.csv."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count, islice
from typing import TYPE_CHECKING, NamedTuple

from rejoinder.domain.post import Post
from rejoinder_stream.sources.files.convokit import Corpus
from rejoinder_stream.sources.files.tables.table_file import TableFile
from rejoinder_stream.sources.source import Source

if TYPE_CHECKING:
    from rejoinder.store.writer import Store

_POSTS_COMPARED = 5000  # of each file

log = logging.getLogger(__name__)


class _Gist(NamedTuple):
    words: int | None  # their hash
    time: float | None

    @classmethod
    def of(cls, post: Post) -> "_Gist":
        words = post.title or post.body
        return cls(hash(words) if words else None, post.created_at.timestamp() or None)


def keep_forums_apart(sources: Iterable[Source], store: "Store | None" = None) -> None:
    """Gives a file the site NAME~2 where NAME, in an earlier file or the store, has other posts.

    Of the sites that bear its name, a file joins the one whose posts it most agrees with.
    """
    files = {f: f.guessed_sites for f in sources if isinstance(f, TableFile | Corpus)}
    claims = Counter(chain.from_iterable(files.values()))
    taken: set[str] = set()
    if store and claims:
        with store.transaction() as transaction:
            taken = transaction.communities.sites()
    met: dict[str, _Gist] = {}
    for file, sites in files.items():
        if not any(claims[site] > 1 or site in taken for site in sites):
            continue
        before, file.site_suffix = file.site_suffix, ""
        own = {post.name: _Gist.of(post) for post in _sample([file, *file.companions], sites)}
        scores = {}
        for suffix in chain([""], (f"~{number}" for number in count(2))):
            gists = {name + suffix: gist for name, gist in own.items()}  # a name ends in its site
            scores[suffix] = _agreement(file.full_name, gists, met, store)
            if scores[suffix] > 0 or taken.isdisjoint(site + suffix for site in sites):
                break
        file.site_suffix = suffix = max(scores, key=scores.__getitem__)
        met |= {name + suffix: gist for name, gist in own.items()}
        taken |= {site + suffix for site in sites}
        if suffix not in ("", before):
            log.warning(
                "%s has other posts under the ids of %s, so it is kept apart, as %s. "
                "--site gives a forum a name of your own.",
                *(file.full_name, min(sites), min(sites) + suffix),
            )


def _sample(sources: Iterable[Source], sites: Collection[str]) -> Iterator[Post]:
    for source in sources:
        for record, *_ in islice(source.read(), _POSTS_COMPARED):
            if isinstance(record, Post) and record.site in sites:
                yield record


def _agreement(
    full_name: str, gists: dict[str, _Gist], met: dict[str, _Gist], store: "Store | None"
) -> int:
    """Counts the known posts that the file repeats, less those that it contradicts."""
    stored, was_read = {}, False
    if store:
        with store.transaction() as transaction:
            stored = transaction.posts.named(gists.keys())
            was_read = transaction.checkpoints.has_any_starting(f"{full_name} ")
    score = 0
    for name, ours in gists.items():
        theirs = met.get(name) or (_Gist.of(stored[name].post) if name in stored else None)
        if theirs and theirs.words and ours.words:
            is_edit = was_read and name not in met and ours.time and ours.time == theirs.time
            score += 1 if ours.words == theirs.words else 0 if is_edit else -1
    return score
