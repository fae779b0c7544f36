"""Stores arriving copies of posts: the newest revision of each, due if it is new or edited."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rejoinder.domain.post import SECOND_HAND, Post, merge, parse_name
from rejoinder.pseudonyms import HASHED, Pseudonyms
from rejoinder.store import leases
from rejoinder.store.posts import StoredPost
from rejoinder.store.writer import Transaction
from rejoinder_stream.pipeline.branches import find_loops
from rejoinder_stream.pipeline.snapshot import with_descendants
from rejoinder_stream.pipeline.stats import ALREADY_STORED, NO_TEXT, NOW_DATED


@dataclass(slots=True)
class Changes:
    posts: dict[str, StoredPost] = field(default_factory=dict)
    refused: list[int] = field(default_factory=list)  # which copies have another post's id
    skipped: Counter[str] = field(default_factory=Counter)
    retitled: set[str] = field(default_factory=set)  # threads
    dated: list[Post] = field(default_factory=list)  # stored without a time, which is now known
    has_erased: bool = False
    claimed: dict[str, StoredPost] = field(default_factory=dict)


def record(
    transaction: Transaction, copies: Sequence[Post], pseudonyms: Pseudonyms | None, claims: bool
) -> Changes:
    """Merge these copies into the store, and return what that changed.

    It `claims` the new posts that wait for nothing, with the new replies that wait for them.
    """
    # 1. Name them as the store does, and keep other writers out of their threads.
    transaction.versions.hold_all()  # for step 5
    copies = transaction.with_stored_ids(copies)
    transaction.lock_threads({copy.thread_id for copy in copies})
    copies = _in_stored_communities(transaction, copies)
    # 2. Keep the newest revision of each post.
    stored = transaction.posts.named({copy.name for copy in copies})
    changes = _apply_copies(copies, stored)
    changes.posts = {name: _unlinked(each, pseudonyms) for name, each in changes.posts.items()}
    new = {name: each for name, each in changes.posts.items() if name not in stored}
    transaction.posts.revise([each for name, each in changes.posts.items() if name in stored])
    awaited = set(transaction.posts.replies_to(new).values())
    ready = transaction.posts.add(new.values(), leases.LEASE if claims else None)
    transaction.has_erased = changes.has_erased
    # 3. Where a new post closes a loop, its oldest member loses its parent.
    links = {name: each.link for name, each in new.items()} | transaction.posts.links_above(awaited)
    for loop in find_loops(links):
        members = [member.post for member in transaction.posts.named(loop).values()]
        transaction.posts.cut_link(min(members, key=lambda p: (p.created_at, p.name)).name)
    if claims:
        changes.claimed = {name: new[name] for name in with_descendants(ready, new)}
    # 4. A title is the claim, so the comments that were tagged without it lack a stance.
    if changes.retitled:
        transaction.queue.ask_for_stances(changes.retitled)
    # 5. A comment joins the trends once its time is known.
    if changes.dated:
        for version in transaction.versions.known():
            transaction.results(version).add_to_trends(changes.dated)
    return changes


def _in_stored_communities(transaction: Transaction, copies: Sequence[Post]) -> list[Post]:
    spelled = transaction.communities.register((copy.subreddit, copy.site) for copy in copies)
    names = {}
    for given, site, thread in {(copy.subreddit, copy.site, copy.thread_id) for copy in copies}:
        name = spelled[given, site]
        # Another site has the name, but before 0.5.0 the two shared it. A thread stays whole.
        if name.lower() != given.lower():
            name = transaction.posts.community_of(thread, site) or name
        names[given, site, thread] = name
    return [_in(names[copy.subreddit, copy.site, copy.thread_id], copy) for copy in copies]


def _unlinked(stored: StoredPost, pseudonyms: Pseudonyms | None) -> StoredPost:
    """Hash a former author's pseudonym. Without the secret, a removed post loses it instead."""
    post, author = stored.post, stored.post.former_author
    if not author or author.startswith(HASHED) or not (pseudonyms or post.is_deleted):
        return stored
    hashed = pseudonyms.hashed(author, post.name) if pseudonyms else None
    return stored._replace(post=replace(post, former_author=hashed))


def _in(subreddit: str, post: Post) -> Post:
    return post if post.subreddit == subreddit else replace(post, subreddit=subreddit)


def _apply_copies(copies: Iterable[Post], stored: Mapping[str, StoredPost]) -> Changes:
    changes = Changes()
    comments_read: Counter[str] = Counter()
    for index, copy in enumerate(copies):
        current = changes.posts.get(copy.name) or stored.get(copy.name)
        if current is None:
            changes.posts[copy.name] = StoredPost(copy, link=copy.parent)
        elif _is_another_post(copy, current.post):
            changes.refused.append(index)
            continue
        elif (revised := _revise(current, copy)) != current:
            changes.posts[copy.name] = revised
        comments_read[copy.name] += copy.is_comment

    for name, count in comments_read.items():
        after = (changes.posts.get(name) or stored[name]).post
        before = stored[name].post if name in stored else None
        if after.title not in (None, before and before.title):
            changes.retitled.add(after.thread_id)
        if before and after.is_deleted and _what_is_personal(after) != _what_is_personal(before):
            changes.has_erased = True
        if is_dated := before and after.has_time and not before.has_time:
            changes.dated.append(after)
        is_fresh = not before or _what_is_tagged(after) != _what_is_tagged(before)
        if not after.text:
            changes.skipped[NO_TEXT] += count
        elif count > is_fresh:
            changes.skipped[NOW_DATED if is_dated else ALREADY_STORED] += count - is_fresh
    return changes


def _is_another_post(copy: Post, known: Post) -> bool:
    if copy.is_deleted and copy.subreddit in (known.subreddit, known.site):
        return copy.thread_id != known.thread_id  # a deletion need not name a parent or community
    if copy.is_unlike(known):
        return True
    # A community that has been renamed keeps its posts' times.
    is_elsewhere = copy.subreddit != known.subreddit
    is_another_forums = is_elsewhere and copy.created_at != known.created_at
    return is_another_forums or (copy.parent, copy.thread_id) != (known.parent, known.thread_id)


def _revise(current: StoredPost, copy: Post) -> StoredPost:
    known = current.post
    if _predates_sites(known, copy):
        if copy.retrieved_at == SECOND_HAND:
            copy = _on_site_of(known, copy)
        else:
            known = _on_site_of(copy, known)
    # The rollup files a comment by subreddit and time, so those stay as first known.
    created_at = known.created_at if known.has_time else copy.created_at
    post = merge(known, copy)
    post = replace(post, parent=known.parent, subreddit=known.subreddit, created_at=created_at)
    # A deletion leaves scores as they were given, so that moderation cannot flatter a trend.
    is_edited = not post.is_deleted and _what_is_tagged(post) != _what_is_tagged(current.post)
    if is_edited:
        return current._replace(post=post, is_due=True, change_distance=0, failure=None, attempts=0)
    return current._replace(post=post)


def _predates_sites(known: Post, copy: Post) -> bool:
    """Whether the stored copy's site is only the guess of a migration."""
    return known.site != copy.site or parse_name(known.name).site != known.site


def _on_site_of(witness: Post, post: Post) -> Post:
    author = post.author and (witness.author or post.author)  # a pseudonym goes with its site
    url = witness.url or (post.url if post.site == witness.site else None)
    return replace(post, site=witness.site, source_id=witness.source_id, url=url, author=author)


def _what_is_personal(post: Post) -> tuple[object, ...]:
    return post.text, post.author, post.former_author


def _what_is_tagged(post: Post) -> tuple[object, ...]:
    return post.text, post.is_notice  # an author changes only by being deleted
