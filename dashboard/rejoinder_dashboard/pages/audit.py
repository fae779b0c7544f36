"""Audit: label a random sample blind, and see how far the model and the raters agree."""

import io

import streamlit as st

from rejoinder.analysis.audit import (
    LABEL_COLUMNS,
    Agreement,
    agreement,
    between_raters,
    consensus,
)
from rejoinder.analysis.evidence import FEWEST_LABELS
from rejoinder.analysis.labels import Answer, Rating
from rejoinder.domain.abuse import ABUSE_LABELS
from rejoinder.domain.post import COMMENT, Post
from rejoinder.domain.tags import TAGS
from rejoinder.search import ABUSE_MEASURES
from rejoinder.spreadsheets import write_csv
from rejoinder.wording import counted
from rejoinder_dashboard.components import chips, controls, markup, posts
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.visit import Visit, refuse, save, show_failure

_VIEWS = {"label": "Label a comment", "sample": "Random samples", "agreement": "Agreement"}
_NONE = "none"
_TAGS = {_NONE: "None of these"} | {name: tag.label for name, tag in TAGS.items()}
_ABUSE = {_NONE: "None"} | {str(kind): words for kind, words in ABUSE_LABELS.items()}
_RESPONSIVENESS = {
    3: "3: engages with its main point in earnest",
    2: "2: engages with part of it, or thinly",
    1: "1: a side issue, a repeat or a mere reaction",
    0: "0: disregards it, or is nothing but an attack",
}


def draw(visit: Visit) -> None:
    title = st.container()
    with controls.row():
        view = controls.select(visit, "Show", "view", _VIEWS)
        if view != "agreement":
            controls.scope(visit)
        rater = controls.your_name().lower() if view == "label" else ""
    with title:
        if view == "agreement":
            st.html(markup.heading("Audit", "All the ratings in this store"))
        else:
            controls.heading(visit, "Audit", "Check the model against people, on your own data")
    if view == "sample":
        _samples(visit)
    elif view == "agreement":
        _agreement(visit)
    elif rater:
        _label(visit, rater)
    else:
        st.info(
            "Give your name to begin. Every rater at this address gets the same comments in the "
            "same order, so pass it on."
        )


def _label(visit: Visit, rater: str) -> None:
    # What this rater did in this sitting: each comment's id, and whether it was saved or skipped.
    done: dict[str, bool] = st.session_state.setdefault(f"done by {rater}", {})

    def undo() -> None:
        last, was_saved = next(reversed(done.items()))
        if not was_saved or save("undo", lambda feedback: feedback.unrate(last, rater)):
            del done[last]

    skipped = [COMMENT + comment_id for comment_id, was_saved in done.items() if not was_saved]
    comment_id = visit.comments.next_to_rate(visit.scope.search, rater, skipped)
    if comment := visit.comments.get(f"{COMMENT}{comment_id}") if comment_id else None:
        _form(visit, comment, rater, done)
    else:
        st.info("You have labelled or skipped every comment here.")
    show_failure("undo")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Undo the last", on_click=undo, disabled=not done)
        st.caption(f"{sum(done.values()):,} saved and {len(skipped):,} skipped in this sitting.")


def _form(visit: Visit, comment: Post, rater: str, done: dict[str, bool]) -> None:
    parent = visit.comments.get(comment.parent or "")
    answered = parent.text if parent else ""
    st.html(posts.to_label(comment.id, answered or "(unknown or deleted)", comment.text))
    form = f"rating of {comment.id}"
    keys = [f"{question} of {comment.id} by {rater}" for question in ("tags", "score", "abuse")]

    def rate() -> None:
        tags, score, abuse = (st.session_state[key] for key in keys)
        if not tags or (_NONE in tags and len(tags) > 1):
            refuse(form, "Nothing was saved. Choose either its tags or “None of these”.")
            return
        rating = Rating(comment.id, rater, frozenset(tags) - {_NONE}, score)
        judged = ABUSE_MEASURES.items() if abuse else ()
        answers = [Answer(comment.id, rater, name, float(abuse in kinds)) for name, kinds in judged]
        if save(form, lambda feedback: feedback.rate(rating, *answers)):
            done[comment.id] = True

    with st.form(form, enter_to_submit=False):
        st.pills(
            "Its tags", _TAGS, selection_mode="multi", key=keys[0], format_func=_TAGS.__getitem__
        )
        meanings = ((f"{tag.label} ({name})", tag.definition) for name, tag in TAGS.items())
        st.expander("What the tags mean").html(
            markup.table(("Tag", "Meaning"), meanings, wraps=True)
        )
        st.radio(
            "How it responds to its parent",
            list(_RESPONSIVENESS),
            None,
            _RESPONSIVENESS.__getitem__,
            key=keys[1],
            disabled=not answered,
        )
        st.radio("Abuse", list(_ABUSE), None, _ABUSE.__getitem__, key=keys[2], horizontal=True)
        show_failure(form)  # above the buttons, where it is in view
        with st.container(horizontal=True):
            st.form_submit_button("Save, and show the next", on_click=rate, type="primary")
            st.form_submit_button("Skip", on_click=done.update, args=[{comment.id: False}])


def _samples(visit: Visit) -> None:
    def draw_sample() -> None:
        size = st.session_state["sample_size"]
        save("sample", lambda feedback: feedback.draw(visit.scope.search, size))

    sample = visit.reader.sample(visit.scope.model)
    st.html(
        markup.note(
            f"{counted(len(sample.drawn), 'comment')} drawn, {sample.labelled:,} labelled.",
            "Labels of randomly drawn comments correct Compare for the model's errors, once each "
            f"side has {FEWEST_LABELS}. Raters are shown drawn comments first.",
            [Link(visit.here(view="label"), "Label them")] * (sample.labelled < len(sample.drawn)),
        )
    )
    with st.form("sample"), st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Comments", FEWEST_LABELS, 10_000, 200, 10, key="sample_size", width=200)
        st.form_submit_button("Draw a sample from this period", on_click=draw_sample)
    show_failure("sample")
    words = "labels", "--sample", "200", *visit.scope.community_flags
    controls.command(visit, visit.scope.command(*words))


def _agreement(visit: Visit) -> None:
    stored = visit.comments.ratings()
    ratings = [rating for rating, _ in stored]
    with_model = agreement([(rating, model) for rating, model in stored if model])
    sides = {"Raters and the model": with_model, "Between raters": between_raters(ratings)}
    header = ("Agreement", "Comments", "Tags (Cohen's kappa)", "Responsiveness (Spearman)")
    st.html(markup.table(header, ((name, *_cells(found)) for name, found in sides.items())))
    raters = counted(len({rating.rater for rating in ratings}), "rater")
    unscored = " The model is not scored on comments that it was adapted on or has not tagged."
    st.caption(
        f"{counted(len(ratings), 'rating')} by {raters}. Under 100 comments, these are rough."
        + unscored * any(model is None for _, model in stored)
    )

    labels = io.StringIO()
    write_csv(labels, LABEL_COLUMNS, consensus(ratings))
    st.download_button("Download the labels", labels.getvalue(), "labels.csv", disabled=not ratings)
    rows = (
        (
            chips.spell(visit.card, tag),
            visit.card.describe(tag),
            str(own) if own.labelled or own.given else "",
        )
        for tag, own in with_model.tags.items()
    )
    st.html(markup.table(("Tag", "On the model's dev labels", "On your ratings"), rows, wraps=True))


def _cells(found: Agreement) -> list[str]:
    figures = ("–" if x is None else f"{x:.2f}" for x in (found.kappa, found.responsiveness))
    return [f"{found.comments:,}", *figures]
