"""Invented trees and stance labels, few enough for a tiny model to learn by heart."""

from tests.invented import dump_comment, dump_submission, write_dump

# Worked out on paper: (((1 2) 3) (4 5)), with paragraphs at units 1 and 4.
RS3 = """<rst><header><relations>
<rel name="cause" type="rst"/><rel name="elaboration" type="rst"/><rel name="condition" type="rst"/>
<rel name="contrast" type="multinuc"/></relations></header><body>
<segment id="1" parent="6" relname="span">The map is wrong</segment>
<segment id="2" parent="1" relname="cause">because you are a fool.</segment>
<segment id="3" parent="6" relname="elaboration">No.</segment>
<segment id="4" parent="5" relname="condition">&lt;P&gt;If you send the map,</segment>
<segment id="5" parent="8" relname="span">you are right.</segment>
<group id="6" type="span" parent="7" relname="span"/>
<group id="7" type="span" parent="9" relname="contrast"/>
<group id="8" type="span" parent="9" relname="contrast"/>
<group id="9" type="multinuc"/>
</body></rst>"""
MARKDOWN = "The map is wrong because you are a fool. No.\n\nIf you send the map, you are right."

CLAIM, NO_CLAIM = "The map is right.", "Could you send the map?"
POSITIONS = {
    "You are right.": ("Convergence", "for", "other"),
    "The map is wrong because you are a fool.": ("Aggressive", "against", "against"),
    "If you send the map, you are right.": ("AgreeBut", "for", "for"),
    "Sure.": ("Positive", "other", "other"),
}


def write_treebank(folder):
    folder.mkdir()
    for name in ("train.a_1", "train.a_2", "train.a_3", "train.a_4", "dev.a_5"):
        (folder / f"{name}.rs3").write_text(RS3)
    return folder


def write_stance_labels(folder, threads=10):
    """The labels' file and their dump. Every third title makes no claim."""
    records, lines = [], ["comment_id,split,tags,stance,premise,flags"]
    for n in range(threads):
        is_claim, split = n % 3, "dev" if n in range(3, 8) else "train"
        records.append(dump_submission(f"t{n}", title=CLAIM if is_claim else NO_CLAIM))
        for m, (text, (tag, *position)) in enumerate([*POSITIONS.items()] * 3):
            records.append(dump_comment(f"c{n}x{m}", thread=f"t{n}", body=text))
            position = position if is_claim else ["irrelevant"] * 2
            flags = "attack" if tag == "Aggressive" else ""
            lines.append(",".join([f"c{n}x{m}", split, tag, *position, flags]))
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv", write_dump(folder / "dump.ndjson", records)
