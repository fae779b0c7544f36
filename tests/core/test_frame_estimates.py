import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rejoinder
from rejoinder import RejoinderError
from rejoinder.domain.fingerprints import fingerprint
from tests.invented import AsWritten


def scored(size=400):
    """A user's own classifier finds a tenth of the rows rude, and the second half really is."""
    number = np.arange(size)
    texts = [f"Comment {n}, {'kind' if 2 * n < size else 'rude'}." for n in number]
    return pd.DataFrame({"text": texts, "rude": (number % 10 == 0) * 1.0, "thread": number})


def labelled(frame, size=200, seed=0):
    drawn = rejoinder.sample(frame, size, seed=seed)
    return drawn.assign(rude=np.where(drawn["text"].str.contains("rude"), "Yes", "no"))


def estimate(frame, labels):
    return rejoinder.estimate(frame, "rude", labels, thread="thread")


def test_each_part_of_an_annotated_frame_is_corrected_by_its_own_labels():
    texts = [f"0.5 {'Sarcasm' * (n % 10 == 0)}" for n in range(400)]
    frame = rejoinder.annotate(pd.DataFrame({"text": texts}), model=AsWritten(), prefix="m_")
    drawn = rejoinder.sample(frame, 200, seed=0, prefix="m_")
    drawn["hostile"] = np.where((drawn.index % 10 == 0) | (drawn.index >= 200), "yes", "No")

    assert "Uncorrected" in str(rejoinder.estimate(frame, "hostile", prefix="m_"))
    found = rejoinder.compare(frame[:200], frame[200:], "hostile", drawn, prefix="m_")
    assert (found.is_corrected, found.difference) == (True, pytest.approx(0.9))
    of_a_part = drawn[drawn.index < 200]
    assert "no chance" in rejoinder.estimate(frame, "hostile", of_a_part, prefix="m_").note


def test_a_sample_shows_nothing_that_could_be_the_measure():
    frame = scored(20).assign(flag=True, said=["Yes", None] * 10, votes=range(20), notes=None)
    frame["vector"] = [np.zeros(2)] * 20
    frame = rejoinder.annotate(frame, model=AsWritten(), prefix="m_", text="thread")
    kept = ["text", "thread", "votes", "notes", "vector", "chance", "drawn_from", "row_key"]
    assert list(rejoinder.sample(frame, 5).columns) == kept
    with pytest.raises(RejoinderError, match="add a column rude"):
        estimate(frame, rejoinder.sample(frame, 20))


def test_a_forums_own_tags_are_not_taken_for_the_models():
    frame = scored().assign(tags="python pandas", hostile=1)
    assert rejoinder.estimate(frame, "hostile", thread="thread").value == 1


def saved(labels, **options):
    return pd.read_csv(io.StringIO(labels.to_csv(**options) + ",,\n"), skip_blank_lines=False)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(400),
        pd.Index([f"{n:04}" for n in range(400)]),
        pd.date_range("2024-03-01", periods=400),
        pd.MultiIndex.from_product([range(200), ["a", "b"]]),
    ],
    ids=["numbers", "ids", "dates", "two levels"],
)
@pytest.mark.parametrize(
    "handle",
    [
        lambda labels: labels.reset_index(drop=True).sort_values("text"),
        lambda labels: saved(labels[["row_key", "chance", "rude"]], index=False),
        lambda labels: labels.set_index("row_key").assign(text="#NAME?", chance="0,5"),
    ],
    ids=["renumbered", "saved without index or text", "through a spreadsheet"],
)
def test_labels_find_their_rows_whatever_becomes_of_their_index(index, handle):
    frame = scored().set_axis(index)
    found = estimate(frame[200:], handle(labelled(frame)))
    assert (found.is_corrected, found.uncorrected, found.value) == (True, 0.1, pytest.approx(1))


def test_a_sheet_without_the_key_is_taken_by_its_index_and_text():
    frame, labels = scored(), labelled(scored())
    assert estimate(frame, labels.drop(columns="row_key")) == estimate(frame, labels)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f, s: (f[200:].reset_index(drop=True), s), "another text"),
        (lambda f, s: (f.drop(50).reset_index(drop=True), s), "another text"),
        (lambda f, s: (f, s.drop(columns="row_key").reset_index(drop=True)[1:]), "another text"),
        (lambda f, s: (f, s[["chance", "rude"]]), "no column row_key"),
        (lambda f, s: (f, s.assign(row_key=range(len(s)))), "altered row_key"),
        (lambda f, s: (f, pd.concat([s, s])), "more than once"),
        (lambda f, s: (f, s.drop(columns="chance")), "Only randomly drawn"),
        (lambda f, s: (f, s.assign(rude=3)), "holds 3"),
    ],
)
def test_labels_that_could_mislead_are_refused_with_the_cause(spoil, cause):
    with pytest.raises(RejoinderError, match=cause):
        estimate(*spoil(scored(), labelled(scored())))


def test_a_sample_that_is_half_done_counts_as_a_smaller_one_beside_another():
    frame = scored().assign(rude=0)
    kind, rude = labelled(frame[:200], 100), labelled(frame[200:], 80)
    rude.iloc[40:, rude.columns.get_loc("rude")] = ""
    found = estimate(frame, pd.concat([kind, rude]))
    assert (found.labels, found.value) == (140, pytest.approx(0.5))


def test_a_further_sample_of_a_part_corrects_that_part_and_is_refused_for_the_whole():
    frame = scored(4000).assign(rude=0)
    whole, again, part = labelled(frame), labelled(frame, 100, 1), labelled(frame[-300:], 100)
    both, twice = (pd.concat([whole, more]).drop_duplicates("row_key") for more in (part, again))
    with pytest.raises(RejoinderError, match="parts that overlap"):
        estimate(frame, both)
    assert estimate(frame[-300:], both).labels > 100
    assert estimate(frame[:2000], both).value == 0
    assert estimate(frame, twice).value == pytest.approx(0.5, abs=0.06)


def test_joined_samples_are_told_apart_by_their_rows_and_not_by_their_chance():
    frame = scored(4000).assign(rude=0)

    def joined(*parts):
        drawn = (labelled(rows, size, seed) for seed, (rows, size) in enumerate(parts))
        return pd.concat(drawn).drop_duplicates("row_key")

    kind, rude = frame[:2000], frame[2000:]
    with pytest.raises(RejoinderError, match="parts that overlap"):
        estimate(frame, joined((frame, 200), (rude, 100)))
    one_part_thrice = joined((kind, 400), (kind, 400), (kind, 100), (rude, 400))
    assert estimate(frame, one_part_thrice).value == pytest.approx(0.5)


def test_a_model_that_only_repeats_the_labels_that_adapted_it_is_given_no_weight():
    frame = scored()
    labels = labelled(frame, 60).rename(columns={"rude": "hostile"})
    is_known = frame.index.isin(labels.index[labels["hostile"] == "Yes"])
    frame["said"] = np.where(is_known, "0.5 Sarcasm ", "0.5 ") + frame["text"]
    tagger = AsWritten()
    learned = frozenset(map(fingerprint, frame["said"][labels.index]))
    tagger.card = replace(tagger.card, learned_from=learned)

    annotated = rejoinder.annotate(frame, model=tagger, text="said")
    found = rejoinder.estimate(annotated, "hostile", labels)
    assert found.uncorrected < 0.1 < found.low < 0.5 < found.high
    assert found.value == pytest.approx((labels["hostile"] == "Yes").mean())
