import re
from pathlib import Path

import pandas as pd

from tests.invented import dump_discussions

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def follow_tutorial(is_hostile):
    """Runs each step, and fills in the sample when it appears, as its reader would."""
    names = {}
    for step in re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.S):
        exec(step, names)
        if 'to_csv("sample.csv")' in step:
            sheet = pd.read_csv("sample.csv", index_col=0)
            answers = is_hostile(sheet).map({True: "yes", False: "no"})
            sheet.assign(hostile=answers).to_csv("sample.csv")
    return names


def test_the_tutorial_goes_from_a_table_to_a_corrected_estimate_and_a_figure(capsys):
    records = dump_discussions(400, threads=100)
    pd.DataFrame(records[:100]).to_csv("submissions.csv", index=False)
    (comments := pd.DataFrame(records[100:])).to_csv("comments.csv", index=False)

    # This invented rater finds every reply hostile that calls something silly.
    names = follow_tutorial(
        lambda sheet: sheet["parent"].notna() & sheet["body"].str.contains("silly")
    )
    truth = (
        comments["body"][comments["parent_id"].str.startswith("t1_")].str.contains("silly").mean()
    )
    found = names["difference"]
    assert found.is_corrected
    assert 0 < found.low < truth < found.high
    assert "Corrected for the model" in Path("hostile.html").read_text()
    assert "Uncorrected" in capsys.readouterr().out
