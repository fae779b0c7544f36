"""Which column of a table, or which key of a JSON record, plays which role."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, product

from rejoinder.domain.text import storable
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.fields import UnreadableError

Cells = dict[str, str]  # by role
GivenColumns = Mapping[str, str]  # from `--column`; "" says that no column has the role

_PEOPLE = ("author", "user", "creator", "poster", "account", "owner", "from")
_THEIR_NAMES = ("username", "name", "login", "acct", "handle", "screen_name", "display_name", "id")
_ANSWERS = ("parent", "reply_to", "in_reply_to", "replied_to", "replies_to", "response_to")
_THEIR_IDS = ("id", "cid", "comment_id", "message_id", "post_id", "tweet_id")
# Names after a | count only where none before it is there.
_ALIASES = {
    "id": "id message_id utterance_id reply_id | cid pk object_id",
    "parent": "parent_id parent parent_comment_id reply_to reply_to_id in_reply_to in_reply_to_id"
    " | is_reply_to replied_to reply_to_comment_id reply_to_message_id parent_message_id"
    " parent_post_id reply_to_post_id in_reply_to_status_id reference_message_id"
    " | reply_to_post_number | comment_on "
    + " ".join(map("_".join, product(_ANSWERS, _THEIR_IDS))),
    "thread": "thread_id link_id submission_id conversation_id topic_id discussion_id thread"
    " | story_id video_id article_id",
    "text": "body text content message comment | raw text_original raw_message full_text markdown"
    " | cooked body_html text_display content_rendered html | selftext",
    "time": "created_utc created_at timestamp created datetime date_time posted_at "
    "published_at published creation_date create_time created_time created_date date_created "
    "time_parsed date_gmt date_utc date_unixtime publish_date date time | posted posted_on "
    "posted_date date_posted time_posted created_on published_on sent_at date_sent submitted_at "
    "written_at date_of_comment date_of_reply comm_date_unix",
    "author": "author username user_name user speaker poster by from commenter "
    + " ".join(map("_".join, product(_PEOPLE, _THEIR_NAMES)))
    + " | posted_by user_posted user_commenting user_replying owner_user_id",
    "title": "title subject headline",
    "forum": "subreddit forum community board subreddit_name community_name",
    "site": "site",
    "url": "permalink url link",
    "number": "post_number",
    "path": "path structure",
    "kind": "type kind data_type",
    "edited": "edited_at edited updated_at updated modified_at",
    "deleted": "is_deleted deleted deleted_at user_deleted meta_was_deleted_later",
    "removed": "is_removed removed dead is_spam",
    "status": "approved status",
    "notice": "is_notice distinguished is_bot author_is_bot account_bot creator_bot_account",
}
ROLES = tuple(_ALIASES)
# Under one of these, as in post_title, a column describes the thread and not the comment.
_THREADS = "thread topic submission post link story video op article conversation discussion"
_OF_THE_THREAD = {
    "title": "title",
    "forum": "forum",
    "text": "thread_body",
    "time": "thread_created_at",
    "author": "thread_author",
    "url": "thread_url",
}
# For any other role, one column is as good as the next.
_UNIQUE = ("id", "parent", "thread", "text")
# Of several columns for one of these, each row is read by the first that says anything.
_POOLED = ("author", "deleted", "removed", "notice")
_UNSET = ("", "0", "f", "false")
_NO_VALUE = frozenset(("NA", "NaN", "NaT", "NULL", "\\N", "<NA>", "#N/A", "#NV"))
_NAMES_SHOWN, _LONGEST_NAME = 40, 80


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())  # parentId is parent_id


_TIERS = {
    role: [list(map(_key, tier.split())) for tier in names.split("|")]
    for role, names in _ALIASES.items()
}


class MissingColumnsError(UnreadableError):
    """The file is no table of comments, unless the user names its columns."""


class NoTableError(MissingColumnsError):
    """Nothing in the file looks like a table of comments."""


def given_columns(options: Iterable[str]) -> GivenColumns:
    """Reads the values of `--column`."""
    given = {}
    for option in options:
        role, equals, name = option.partition("=")
        if not equals or (role := role.strip().lower()) not in ROLES:
            raise RejoinderError(
                f"--column {option} is not ROLE=NAME, as in text=raw. "
                f"The roles are {', '.join(ROLES)}."
            )
        given[role] = name.strip()
    return given


class Columns:
    """Gives a header's names their roles, and then reads each row by role."""

    def __init__(self, names: Sequence[str], given: GivenColumns) -> None:
        self.names = names
        keys = list(map(_key, names))
        named = {role: _key(name) for role, name in given.items()}
        self.named = {role for role, key in named.items() if key and key in keys}
        self._unused = [role for role, key in named.items() if not key]
        found = _candidates(set(keys) - {named[role] for role in self.named})
        found |= {role: [named[role]] for role in self.named}
        found = {role: each for role, each in found.items() if role not in self._unused}

        self.is_export = {"modelversion", "contextcomplete"} <= set(keys)
        if self.is_export:
            own = ("source_id", "thread_source_id")
            found |= {role: [_key(role)] for role in own if _key(role) in keys}
        self._rivals = {
            role: rivals
            for role, each in found.items()
            if len(rivals := [n for n, key in zip(names, keys, strict=True) if key in each]) > 1
            and role in _UNIQUE
        }
        self._keys = found
        self._places = {role: keys.index(each[0]) for role, each in found.items()}
        self._further = {
            role: list(map(keys.index, each[1:]))
            for role, each in found.items()
            if each[1:] and (role in _POOLED or each == ["date", "time"])
        }
        self.places_read = {*self._places.values(), *chain(*self._further.values())}
        self.role_count = len(self._places.keys() - {"status"})  # which any API's reply has
        self.is_reddits = self._is("forum", "subreddit") or self._is("thread", "linkid")
        self.is_of_comments = "comment" in self._keys.get("id", self._keys.get("text", [""]))[0]
        # WordPress numbers comments across its site, and stores hold them so.
        self.has_unique_ids = self._is("thread", "commentpostid") and "thread" not in self.named
        self.is_of_submissions = self._is("text", "selftext")

    def __contains__(self, role: str) -> bool:
        return role in self._places

    def name_of(self, role: str) -> str:
        return storable(self.names[self._places[role]])[:_LONGEST_NAME]

    def cells(self, values: Sequence[str]) -> Cells:
        cells = dict.fromkeys(self._unused, "")
        cells |= {role: self._cell(values[place]) for role, place in self._places.items()}
        for role, places in self._further.items():
            given = [cells[role], *(self._cell(values[place]) for place in places)]
            first_set = next((cell for cell in given if cell.lower() not in _UNSET), given[0])
            cells[role] = " ".join(given).strip() if role == "time" else first_set
        if ":" in cells.get("posted", "") and cells["time"]:
            cells["time"] = cells["posted"]
        return cells

    def require_no_rivals(self) -> None:
        for role, rivals in self._rivals.items():
            one, other = (storable(name)[:_LONGEST_NAME] for name in rivals[:2])
            raise UnreadableError(
                f"both {one} and {other} could be the {role}; choose with --column {role}=NAME"
            )

    def lacking(self, roles: Sequence[str]) -> MissingColumnsError:
        """Makes the refusal, with all that is missing and all that is there."""
        found = ", ".join(name[:_LONGEST_NAME] for name in self.names[:_NAMES_SHOWN] if name)
        cause = (
            f"it has no column for: {', '.join(roles)}. Its columns are: {storable(found)}. "
            f"Name each, as in --column {roles[0]}=NAME"
        )
        if "parent" in roles:
            cause += ". If no comment answers another, give --column parent= with no name"
        return (MissingColumnsError if self.role_count > 1 else NoTableError)(cause)

    def _cell(self, value: str) -> str:
        return "" if (value := value.strip()) in _NO_VALUE and not self.is_export else value

    def _is(self, role: str, name: str) -> bool:
        return self._keys.get(role, [""])[0].endswith(name)


def _candidates(keys: Collection[str]) -> dict[str, list[str]]:
    def find(role: str, *prefixes: str) -> list[str]:
        tiers = ([prefix + name for name in tier] for prefix in prefixes for tier in _TIERS[role])
        return next(filter(None, ([key for key in tier if key in keys] for tier in tiers)), [])

    # The comment's own columns may share a prefix, as comment_body and comment_id do.
    own = "comment"
    if not find("text", own, ""):
        prefixes = (key.removesuffix("id") for key in sorted(keys) if key.endswith("id"))
        own = next((prefix for prefix in prefixes if find("text", prefix)), own)
    elif "postid" in keys and not find("id", own, ""):
        own = "post"
    found = {role: find(role, own, "") for role in _ALIASES}

    threads = [prefix for prefix in _THREADS.split() if prefix != own]
    for role, threads_role in _OF_THE_THREAD.items():
        found[threads_role] = found.get(threads_role) or find(role, *threads)
    if "selftext" in keys and found["text"] != ["selftext"]:
        found["thread_body"] = ["selftext"]
    # Where each row repeats the opening post, an author beside a commenter is that post's.
    has_both = found["author"][:2] in (["author", "user"], ["author", "commenter"])
    if has_both and found["thread_body"] and not found["thread_author"]:
        found["thread_author"], found["author"] = found["author"][:1], found["author"][1:]
    found["notice"] = find("notice", own) + find("notice", "")
    if own != "post" and "postid" in keys:
        role = "thread" if found["id"] else "id"
        found[role] = found[role] or ["postid"]
    if "commentpostid" in keys:
        found["thread"] = found["thread"] or ["commentpostid"]
    if "answerid" in keys:
        found["id"] = found["id"] or ["answerid"]
    if "questionid" in keys and found["title"]:
        found["id"] = found["id"] or ["questionid"]
    if found["time"] == ["timestamp"] and "dateposted" in keys:
        found["posted"] = ["dateposted"]  # if that is exact, the timestamp is the scraper's own
    if found["number"]:
        found["kind"] = find("kind", "", "post")
    return {role: each for role, each in found.items() if each}
