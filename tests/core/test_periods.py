from datetime import timedelta
from itertools import combinations

import rejoinder
from tests.invented import START, comment, feed, submission


def test_a_rollup_counts_exactly_the_comments_of_its_period(db):
    minutes = range(0, 200, 7)
    feed(db, [submission(), *(comment(f"c{minute}", minute=minute) for minute in minutes)])
    with rejoinder.open(db) as reader:
        for first, last in combinations((0, 7, 30, 60, 61, 120, 150, 175, 300), 2):
            since, before = (START + timedelta(minutes=m) for m in (first, last))
            rollup = reader.rollup("TOWN", since, before=before)
            assert rollup["comments"].sum() == sum(first <= m < last for m in minutes)
            assert all(since <= hour < before for hour in rollup["hour"])
