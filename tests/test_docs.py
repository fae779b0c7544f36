import json
import re
import shlex
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main
from markdown_it import MarkdownIt

from rejoinder.errors import RejoinderError
from rejoinder_cli.app import app
from rejoinder_inference.folder.files import SHIPPED, load_model
from scripts.reference_docs import leaves, pages
from tests.invented import VIEWS, comment, feed, select, submission
from tests.manual import ROOT, code_blocks, shell_lines

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
README = PAGES[0].read_text()
STORE_PAGE = (ROOT / "docs" / "store.md").read_text()

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run: uv run scripts/reference_docs.py"


def anchors(page):
    """Gives the anchors that GitHub makes of a page's headings."""
    tokens = MarkdownIt().parse(page.read_text())
    headings = (text.content for start, text in pairwise(tokens) if start.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = {ROOT / path for path in re.findall(r"\]\((.*?)\)", README.partition("## Manual")[2])}
    assert not set(PAGES[1:]) - listed


@each_page
def test_every_command_and_option_that_is_shown_exists(page):
    commands = dict(leaves(typer.main.get_command(app).commands))
    for line in shell_lines(page):
        if shown := re.search(r"(?:^|\| |--no-dev )rejoinder (.*)|--rm .*?cli (.*)", line):
            words = ["rejoinder", *shlex.split(shown[1] or shown[2], comments=True)]
            command = commands.get(" ".join(words[:2])) or commands[" ".join(words[:3])]
            known = {name for each in command.params for name in each.opts + each.secondary_opts}
            assert {word for word in words if word.startswith("--")} <= known, line


def test_ci_runs_the_readmes_test_command():
    _demo, tests = code_blocks(README, "sh")[0].splitlines()
    assert tests.partition("#")[0].strip() in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_readmes_exchange_has_the_tags_that_the_shipped_model_gives(run):
    def findings(output):
        """Gives each post's lines without their decimals, in any order."""
        posts = output.strip().split("\n\n")
        return [set(re.sub(r"\d\.\d+", "", post).splitlines()) for post in posts]

    (shown,) = code_blocks(README, "text")
    Path("exchange.txt").write_text("\n---\n".join(re.findall(r"^\d\. (.*)", shown, re.M)))
    given = run("tag", "exchange.txt").out
    assert findings(shown) == findings(given), f"Put this in the README:\n{given}"


def test_every_column_is_documented_and_the_examples_run(db):
    posts = [submission(), *(comment(f"c{n}", f"c{n - 1}" if n else None) for n in range(30))]
    posts = [replace(post, subreddit="Cornell") for post in posts]
    posts.append(comment("foreign", body="Auf Deutsch."))
    feed(db, posts, [replace(posts[1], body=None, is_removed=True)])
    for view in VIEWS.keys() - {"tag_probabilities"} | {
        "other_languages",
        "replies",
        "thread_titles",
    }:
        section = STORE_PAGE.partition(f"### `{view}`")[2].partition("\n#")[0]
        for column in select(db, f"SELECT * FROM {view}")[0]:
            assert f"`{column}`" in section, (view, column)
    with pytest.raises(RejoinderError) as refusal:
        select(db, "SELECT * FROM nowhere")
    for view in re.findall(r"^### `(\w+)`", STORE_PAGE, re.M):
        assert view in str(refusal.value)
    queries = code_blocks(STORE_PAGE, "sql")
    assert len(queries) == 13
    for sql in queries:
        assert select(db, sql), sql
    (program,) = code_blocks(STORE_PAGE, "python")
    exec(program.replace('"rejoinder.db"', repr(db)), {})


def test_the_model_cards_describe_the_shipped_model():
    card = (ROOT / "docs" / "tagger.md").read_text()
    version = load_model().version
    for name in ("tagger", "abuse", "parser", "stance", "forecaster"):
        assert version in (ROOT / "docs" / f"{name}.md").read_text(), name
    for term, weight in load_model().calibration.substance.items():
        assert re.search(rf"`{term}`.*{re.escape(f'{weight:+.2f}')}", card), term


def test_the_readmes_figures_are_those_of_the_shipped_models_record():
    record = json.loads((SHIPPED / "evaluation.json").read_text())
    assert record["version"] == load_model().version, "run: uv run -m benchmarks.accuracy DATA"
    forums = "forums/labels.tsv"
    measured = {
        "Tags": record["tags"]["test"][forums]["groups"]["all"]["macro_f1"],
        "Responsiveness": record["wrong parents"]["another thread"]["score"],
        "Abuse": record["abuse"]["people/abuse.csv.gz"]["kinds"]["abuse"]["f1"],
        "Risk": record["forecaster"]["matched pairs"]["auc"]["risk of the last post"],
        "Stance": record["stance"][forums]["variants"]["model"]["stance"]["macro_f1"],
    }
    shown = re.findall(r"^\| \[(\w+)\].* (\.\d+) \|$", README, re.M)
    assert {task: float(figure) for task, figure in shown} == {
        task: round(estimate["value"], 2) for task, estimate in measured.items()
    }
