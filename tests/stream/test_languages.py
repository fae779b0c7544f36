from dataclasses import replace
from itertools import permutations

from rejoinder_stream.pipeline.stats import UNKNOWN_LANGUAGE
from tests.invented import (
    ContextHashTagger,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)

GERMAN = "Auf Deutsch, bitte."


def marked(db):
    return {
        row["comment_id"]: row["language"] for row in select(db, "SELECT * FROM other_languages")
    }


def test_another_language_is_marked_counted_and_kept_out_of_the_trends(db):
    stats = feed(db, [submission(), comment("de", body=GERMAN), comment("reply", "de")])
    assert (marked(db), list(comments_in(db))) == ({"de": "de"}, ["reply"])
    assert (stats.tagged, stats.skipped[UNKNOWN_LANGUAGE]) == (1, 1)
    assert [hour["comments"] for hour in all_views(db)["hourly_trends"]] == [1]


def test_an_edit_into_or_out_of_it_gives_one_result_in_any_order(new_db):
    before = [comment("into", minute=90), comment("out", body=GERMAN)]
    after = [comment("into", minute=90, body=GERMAN, edited_at=5), comment("out", edited_at=5)]
    stores = [new_db(), new_db()]
    for db, batches in zip(stores, permutations([before, after]), strict=True):
        feed(db, [submission(), comment("reply", "into")], *batches)
        assert marked(db) == {"into": "de"}
    assert all_views(stores[0]) == all_views(stores[1])


def test_its_deletion_does_not_bring_an_earlier_models_tags_back(db):
    class KnowsGerman(ContextHashTagger):
        def judge(self, turn, context):
            return super().judge(replace(turn, text=turn.text.lower()), context)

    feed(db, [submission(), comment("de", body=GERMAN), comment("en")], tagger=KnowsGerman())
    feed(db, [], [comment("de", body=None)], tagger=ContextHashTagger("second"))
    feed(db, tagger=ContextHashTagger("third"))
    assert list(comments_in(db)) == ["en"]
