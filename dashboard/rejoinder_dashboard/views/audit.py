"""Audit: label a random sample blind, and see how far the model and the raters agree."""

import io

import streamlit as st

from rejoinder.analysis.audit import (
    LABEL_COLUMNS,
    Agreement,
    Rating,
    agreement,
    between_raters,
    consensus,
)
from rejoinder.domain.post import COMMENT
from rejoinder.domain.tags import TAG_NAMES, TAGS
from rejoinder.spreadsheets import write_csv
from rejoinder.wording import counted
from rejoinder_dashboard.components import markup, posts
from rejoinder_dashboard.frame import Shown, save, still_page
from rejoinder_dashboard.scope import choose, choose_scope, spell_tag

_VIEWS = {"label": "Label a comment", "agreement": "Agreement"}
_RESPONSIVENESS = {
    3: "3: engages with its main point in earnest",
    2: "2: engages with part of it, or thinly",
    1: "1: a side issue, a repeat or a mere reaction",
    0: "0: disregards it, or is nothing but an attack",
}


@still_page
def page(shown: Shown) -> None:
    title, box = st.columns([3, 1], vertical_alignment="bottom")
    title.html(markup.heading("Audit", "Check the model against people, on your own data"))
    with box:
        view = choose("Show", "view", list(_VIEWS), _VIEWS.__getitem__)
    (_label if view == "label" else _agreement)(shown)


def _label(shown: Shown) -> None:
    scope = choose_scope(shown, any_subreddit=True)
    rater = st.text_input(
        "Your name", key="rater", max_chars=40, width=320, persist_state="session"
    )
    if not (rater := rater.strip().lower()):
        st.info("Give your name to begin. Every rater gets the same comments in the same order.")
        return
    comment_id = shown.comments.next_to_rate(scope, rater)
    comment = shown.comments.get(f"{COMMENT}{comment_id}")
    if not (comment_id and comment):
        st.info("You have labelled every comment here.")
        return
    parent = shown.comments.get(comment.parent or "")
    answered = parent.text if parent else ""
    st.html(
        posts.unlabelled("It answers", answered or "(unknown or deleted)")
        + posts.unlabelled("The comment", comment.text)
    )

    def rate() -> None:
        tags, score = (
            st.session_state[f"tags {comment_id}"],
            st.session_state[f"score {comment_id}"],
        )
        save(lambda feedback: feedback.rate(Rating(comment.id, rater, frozenset(tags), score)))

    with st.form(f"rating {comment_id}", enter_to_submit=False):
        st.multiselect(
            "Its tags",
            TAG_NAMES,
            key=f"tags {comment_id}",
            format_func=lambda t: f"{TAGS[t].label} ({t}): {TAGS[t].definition}",
        )
        st.radio(
            "How it responds to its parent",
            list(_RESPONSIVENESS),
            None,
            _RESPONSIVENESS.__getitem__,
            key=f"score {comment_id}",
            disabled=not answered,
        )
        st.form_submit_button("Save, and show the next", on_click=rate)


def _agreement(shown: Shown) -> None:
    stored = shown.comments.ratings()
    ratings = [rating for rating, _ in stored]
    with_model = agreement([(rating, model) for rating, model in stored if model])
    sides = {"Raters and the model": with_model, "Between raters": between_raters(ratings)}
    header = ("Agreement", "Comments", "Tags (Cohen's kappa)", "Responsiveness (Spearman)")
    st.html(markup.table(header, ((name, *_cells(found)) for name, found in sides.items())))
    raters = counted(len({rating.rater for rating in ratings}), "rater")
    st.caption(
        f"{counted(len(ratings), 'rating')} by {raters}. Under 100 comments, these are rough."
    )

    labels = io.StringIO()
    write_csv(labels, LABEL_COLUMNS, consensus(ratings))
    st.download_button("Download the labels", labels.getvalue(), "labels.csv", disabled=not ratings)
    rows = (
        (
            spell_tag(shown.card, tag),
            shown.card.describe(tag),
            str(own) if own.labelled or own.given else "",
        )
        for tag, own in with_model.tags.items()
    )
    st.html(markup.table(("Tag", "On the model's dev labels", "On your ratings"), rows, wraps=True))


def _cells(found: Agreement) -> list[str]:
    figures = ("–" if x is None else f"{x:.2f}" for x in (found.kappa, found.responsiveness))
    return [f"{found.comments:,}", *figures]
