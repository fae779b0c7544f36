import re
from dataclasses import replace
from pathlib import Path

import pytest

from rejoinder_inference.folder.files import load_model
from scripts.reference_docs import pages
from tests.invented import VIEWS, comment, feed, select, submission

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STORE_PAGE = (ROOT / "docs" / "store.md").read_text()


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run: uv run scripts/reference_docs.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()


def test_every_column_is_documented_and_the_examples_run(db):
    posts = [submission(), *(comment(f"c{n}", f"c{n - 1}" if n else None) for n in range(30))]
    posts = [replace(post, subreddit="Cornell") for post in posts]
    posts.append(comment("foreign", body="Auf Deutsch."))
    feed(db, posts, [replace(posts[1], body=None, is_removed=True)])
    for view in VIEWS.keys() - {"tag_probabilities"} | {"other_languages", "replies"}:
        section = STORE_PAGE.partition(f"### `{view}`")[2].partition("\n#")[0]
        for column in select(db, f"SELECT * FROM {view}")[0]:
            assert f"`{column}`" in section, (view, column)
    queries = re.findall(r"```sql\n(.*?)```", STORE_PAGE, re.S)
    assert len(queries) == 12
    for sql in queries:
        assert select(db, sql), sql
    (program,) = re.findall(r"```python\n(.*?)```", STORE_PAGE, re.S)
    exec(program.replace('"rejoinder.db"', repr(db)), {})


def test_the_model_cards_describe_the_shipped_model():
    card = (ROOT / "docs" / "tagger.md").read_text()
    version = load_model().version
    for name in ("tagger", "abuse", "parser", "stance", "forecaster"):
        assert version in (ROOT / "docs" / f"{name}.md").read_text(), name
    for term, weight in load_model().calibration.substance.items():
        assert re.search(rf"`{term}`.*{re.escape(f'{weight:+.2f}')}", card), term
