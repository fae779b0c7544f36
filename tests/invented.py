"""Invented posts, and a stand-in tagger for tests of everything but the model."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import rejoinder
from rejoinder.domain.abuse import ABUSE_KINDS, WARM_TAGS
from rejoinder.domain.model_card import ModelCard, Quality
from rejoinder.domain.post import REDDIT, Site
from rejoinder.domain.rst import Join, Tree
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import ON_TOPIC, Position
from rejoinder.domain.tagging import Rhetoric, Tagging, ancestors
from rejoinder.domain.tags import HOSTILE, TAG_NAMES
from rejoinder.domain.text import normalise
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.store.versions import ModelOrigin
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline

SECRET = "an invented secret for tests"
PSEUDONYMS = Pseudonyms(SECRET)
START = datetime(2024, 3, 1, 12, tzinfo=UTC)
RETAG = ModelOrigin(is_replacement=True)
VIEWS = {
    "tagged_comments": "comment_id",
    "comment_tags": "comment_id, tag",
    "tag_probabilities": "comment_id",
    "hourly_trends": "subreddit, hour",
}

_OPENINGS = [
    "I disagree, because",
    "Thanks, I had not seen that",
    "Are you really saying that",
    "No,",
]
_SUBJECTS = [
    "the new bridge",
    "a longer season",
    "the library",
    "free parking",
    "the old timetable",
]
_CLAIMS = [
    "costs too much.",
    "would help the whole town!",
    "was tried in 2009 and failed.",
    "is silly?",
]


def submission(thread="s", title="Should the town build a bridge?", site=REDDIT, **fields):
    fields = {"subreddit": "town", "created_at": START, "author": "u_op", "body": ""} | fields
    place = fields.pop("subreddit"), fields.pop("created_at")
    return Site(site).submission(thread, *place, title=title, **fields)


def comment(name, parent=None, thread="s", minute=1, site=REDDIT, **fields):
    fields = {"author": f"u_{name}", "body": f"The words of {name}."} | fields
    written_at = fields.pop("created_at", START + timedelta(minutes=minute))
    place = fields.pop("subreddit", "town"), written_at
    return Site(site).comment(name, parent, thread, *place, **fields)


def dump_comment(name, parent=None, thread="s", **fields):
    return {
        "id": name,
        "parent_id": f"t1_{parent}" if parent else f"t3_{thread}",
        "link_id": f"t3_{thread}",
        "subreddit": "town",
        "author": f"writer-{name}",
        "body": f"The words of {name}.",
        "created_utc": int(START.timestamp()) + 60,
    } | fields


def dump_submission(thread="s", **fields):
    return {
        "id": thread,
        "subreddit": "town",
        "author": "opener",
        "title": "Should the town build a bridge?",
        "selftext": "",
        "created_utc": int(START.timestamp()),
    } | fields


def dump_discussions(comments, threads=10, seed=0, prefix="", start=START, seconds_apart=60):
    """Submissions, then comments in order of time, in branches of mixed depth."""
    rng = random.Random(seed)
    opened = int(start.timestamp())
    earlier = {f"{prefix}s{n}": [None] for n in range(threads)}
    records = [dump_submission(t, title=f"Proposal {t}", created_utc=opened) for t in earlier]
    for number in range(comments):
        thread, name = rng.choice(list(earlier)), f"{prefix}c{number}"
        sentences = (
            " ".join(map(rng.choice, (_OPENINGS, _SUBJECTS, _CLAIMS)))
            for _ in range(rng.randint(1, 2))
        )
        fields = {"body": " ".join(sentences), "created_utc": opened + (number + 1) * seconds_apart}
        records.append(dump_comment(name, rng.choice(earlier[thread][-4:]), thread, **fields))
        earlier[thread].append(name)
    return records


def ndjson(records):
    return b"".join(
        (r if isinstance(r, bytes) else json.dumps(r).encode()) + b"\n" for r in records
    )


def write_dump(path, records):
    path.write_bytes(ndjson(records))
    return path


class ContextHashTagger:
    """Answers with a hash of all that a model may see, so that any stale context shows."""

    def __init__(self, version="first", context_size=1):
        self.version, self.context_size = version, context_size
        self.card = ModelCard({"Sarcasm": Quality(labelled=40, given=20, agreed=10)}, 0.95)
        self.tagged, self.expected = [], []

    def expect(self, texts):
        self.expected += texts

    def tag(self, turns):
        tags, taggings = [turn.tags for turn in turns], {}
        for place, turn in enumerate(turns):
            if turn.tags is None:
                above = ancestors(turns, place, self.context_size)
                taggings[place] = self.judge(
                    turn, [(turns[i].text, sorted(tags[i])) for i in above]
                )
                tags[place] = taggings[place].tags
                self.tagged.append(turn.text)
        return taggings

    def judge(self, turn, context):
        if turn.text.startswith("Auf Deutsch"):
            return Tagging.none("de")
        rng = random.Random(repr((self.version, turn.text, context)))
        # Few sets of tags, so that a change of context leaves them alone as often as not.
        given = rng.choice([frozenset({"CounterArgument", "Sarcasm"}), frozenset({"Alternative"})])
        probabilities = tuple(round(rng.random(), 4) for _ in TAG_NAMES)
        words, score = len(turn.text.split()), round(rng.random(), 4)
        return Tagging(
            probabilities, given, words, score, self.rhetoric(turn, context), rng.random()
        )

    def rhetoric(self, turn, context):
        text = normalise(turn.text).text
        edges = [*sorted({0, text.find(" ") + 1}), len(text)]
        tree = Tree.of(edges, [Join(0, 1, 2, "elaboration", "NS")][: len(edges) - 2])
        if turn.title is None:
            return Rhetoric(tree)
        parent = [said for said, _ in context[-1:]]
        rng = random.Random(repr((self.version, turn.text, turn.title, parent)))
        return Rhetoric(tree, Position(*rng.choices(ON_TOPIC, k=2)), ON_TOPIC[: tree.size])


class AsWritten(ContextHashTagger):
    """A comment's text is its score, then its tags, then any words. A "!" makes it risky.

    The word "attack", "hate" or "threat" makes it abusive.
    """

    def judge(self, turn, context):
        if (plain := super().judge(turn, context)).unknown_language:
            return plain
        score, *words = turn.text.split()
        tags = frozenset(words) & frozenset(TAG_NAMES)
        abuse = next((kind for kind in ABUSE_KINDS if kind in words), None)
        return replace(
            plain,
            responsiveness=float(score),
            tags=tags - WARM_TAGS if abuse else tags,
            risk=0.96 + turn.text.count("!") / 100 if "!" in turn.text else 0.2,
            reasons=tags & HOSTILE.tags,
            factors=Factors(1.0, 1.0, float(score)),
            abuse=abuse,
            abuse_score=0.9 if abuse else 0.1,
        )


def feed(db, *batches, tagger=None, at_once=False, **options):
    """One run of the pipeline over these batches of posts, to the end of input."""
    with Store(db) as store:
        pipeline = Pipeline(store, tagger or ContextHashTagger(), **{"origin": RETAG} | options)
        for batch in batches:
            (pipeline.record_and_tag if at_once else pipeline.record)(batch)
            pipeline.tag_due()
        pipeline.finish()
    return pipeline.stats


def select(db, sql):
    with rejoinder.open(db) as reader, reader.stream(sql) as (columns, rows):
        return [dict(zip(columns, row, strict=True)) for row in rows]


def comments_in(db):
    return {row["comment_id"]: row for row in select(db, "SELECT * FROM tagged_comments")}


def all_views(db):
    return {view: select(db, f"SELECT * FROM {view} ORDER BY {key}") for view, key in VIEWS.items()}


def alerts_in(db):
    return select(
        db,
        "SELECT branch, comment, kind, risk, flagged_comments, opened_at FROM alerts ORDER BY 1, 3",
    )
