"""Any comment can be found, and is shown whole and in its place."""

import pytest

from rejoinder_dashboard.charts import reply_map
from rejoinder_dashboard.components import markdown
from tests.dashboard.town import town
from tests.dashboard.visiting import Tab
from tests.invented import comment, submission


def test_a_comment_opens_on_its_own_page_of_its_branch_with_the_threads_speakers(fill):
    chain = [
        comment(f"c{n}", f"c{n - 1}" if n else None, minute=n + 2, body=f"0.5 word{n}x", author=who)
        for n, who in enumerate(["u_ann", "u_op"] * 130)
    ]
    fill([submission(body="The opening."), comment("other", body="0.5"), *chain])
    tab = Tab("search?text=word231x").follow("Should the town build a bridge?")
    (focus,) = tab.html.select(".rj-focus")
    assert focus["data-comment"] == "c231"
    assert "Original poster to Speaker 2" in focus.get_text()
    assert "Posts 201 to 261 of 261" in tab.text
    assert tab.follow("‹ Previous").comments[:2] == ["s", "c0"]
    assert tab.texts("summary:not([title])")[0] == "259 replies"


def test_the_map_hangs_each_reply_below_its_parent_and_a_dot_opens_its_branch(fill):
    replies = [("a", None, "0.9"), ("b", "a", "0.2 Sarcasm"), ("c", "a", "0.5"), ("d", None, "0.4")]
    fill([submission(), *(comment(name, above, body=body) for name, above, body in replies)])
    tab = Tab("thread?thread=s").set("Colour by", "hostile")
    (dots,) = tab.marks()
    assert dots[["x", "y", "above_x", "above_y", "value"]].to_numpy().tolist() == [
        [0, 1, 0, 0, "None"],
        [0, 2, 0, 1, "Hostile tone"],
        [1, 2, 0, 1, "None"],
        [2, 1, 0, 0, "None"],
    ]
    assert tab.go(dots["url"][1]).comments == ["a", "b", "c"]


def test_the_map_of_a_huge_thread_holds_every_comment_and_hides_no_abuse(fill, monkeypatch):
    monkeypatch.setattr(reply_map, "_MOST_COLUMNS", 30)
    replies = [comment(f"c{n}", body="0.5 threat" if n == 777 else "0.5") for n in range(1000)]
    fill([submission(), *replies, comment("answer", "c500", minute=2, body="0.5")])
    dots = next(marks for marks in Tab("thread?thread=s&colour=abuse").marks() if "x" in marks)
    assert (dots["x"].max(), dots["y"].max(), dots["comments"].sum()) == (29, 24, 1001)
    assert dots[~dots["is_gathered"]][["x", "y"]].to_numpy().tolist() == [[0, 1], [0, 2]]
    (url,) = dots["url"][dots["value"] == "Abuse"]
    assert "comment=c777" in url


def test_the_list_of_threads_has_them_all(fill):
    fill(comment(f"c{n}", thread=f"t{n}", minute=n, body="0.5") for n in range(521))
    assert Tab("thread").follow("Last »").texts("td:first-child") == ["Thread t0"]


def test_search_finds_other_languages_and_either_apostrophe(fill, db):
    bodies = {"de": "Auf Deutsch: Größe", "curly": "0.5 I don’t", "straight": "0.5 I DON'T"}
    fill([submission(), *(comment(name, body=body) for name, body in bodies.items())], db)
    tab = Tab("search")
    assert tab.set("Text", "grö").comments == ["de"]
    for typed in ("don't", "don’t"):
        assert sorted(tab.set("Text", typed).comments) == ["curly", "straight"]


def test_a_long_post_is_whole_or_shows_that_it_is_cut(fill):
    fill([submission(), comment("a", body="0.5 " + "word " * 3000 + "finis")])
    assert "finis" in Tab("thread?thread=s").text
    assert "finis" in Tab("audit").set("Your name", "ann").text
    assert Tab("overview").texts(".rj-body")[0].endswith("…")


def test_a_purged_post_is_told_from_a_deleted_and_a_removed_one(fill, db, run):
    gone = [comment("b", body=None), comment("c", body=None, is_removed=True)]
    posts = [submission(), comment("a", body="0.5"), *gone]
    fill(posts, db)
    assert run("purge", "--thread", "s").status == 0
    fill([*posts, comment("a", body=None, retrieved_at=1)], db)  # later copies change nothing
    bodies = Tab("thread?thread=s").texts(".rj-body")
    assert bodies[1:] == ["Purged from this store", "Deleted", "Removed"]


def test_the_best_exchanges_lead_to_their_branches(fill):
    fill([*town(), comment("thanks", "a1", "t1", minute=3, body="0.8 Convergence")])
    assert Tab("best").follow("Proposal 1").comments == ["q1", "a1", "thanks"]


@pytest.mark.parametrize(
    ("typed", "html"),
    [
        ("**a** ~~b~~", "<p><strong>a</strong> <s>b</s></p>"),
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("[a](javascript:x) [b](/alerts)", "<p>[a](javascript:x) [b](/alerts)</p>"),
        (
            "![a](https://a.example/b.png)",
            '<p>!<a href="https://a.example/b.png" title="https://a.example/b.png" '
            'target="_blank" rel="noreferrer">a</a></p>',
        ),
    ],
)
def test_markdown_is_drawn_with_no_image_and_no_script(typed, html):
    assert markdown.render(typed).strip() == html
