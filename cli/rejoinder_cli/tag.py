from rejoinder.tagging import Tagging, Turn
from rejoinder.tagset import TAG_NAMES, TAGS
from rejoinder_cli.options import Json, Model, TextFile
from rejoinder_cli.terminal import print_json, printable, read_text, results

_SHOWN_CHARACTERS = 200


def tag(
    file: TextFile = None,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Tag one exchange, in which each post answers the one before.

    Separate posts with a line of ---. Without one, blank lines separate them; without those, each
    line is a post.
    """
    from rejoinder.settings import load_settings
    from rejoinder_stream.sources.exchange import parse_exchange

    turns = parse_exchange(
        read_text(file, "Paste the posts with --- between them, then press Ctrl-D.")
    )

    from rejoinder_inference.bundle import load_bundle
    from rejoinder_inference.local_tagger import LocalTagger

    tagger = LocalTagger(load_bundle(load_settings(model=model).model))
    taggings = tagger.tag(turns)
    if as_json:
        print_json([_record(turn, taggings[i], tagger.version) for i, turn in enumerate(turns)])
    else:
        for place, turn in enumerate(turns):
            _show(place + 1, turn, taggings[place])


def _record(turn: Turn, tagging: Tagging, version: str) -> dict[str, object]:
    return {
        "speaker": turn.speaker,
        "text": turn.text,
        "tags": [name for name in TAG_NAMES if name in tagging.tags],
        "responsiveness": None if turn.parent is None else tagging.responsiveness,
        "probabilities": dict(zip(TAG_NAMES, tagging.probabilities, strict=True)),
        "model_version": version,
    }


def _show(number: int, turn: Turn, tagging: Tagging) -> None:
    text = printable(f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text)
    cut = "…" if len(text) > _SHOWN_CHARACTERS else ""
    results.print(f"{number}. {text[:_SHOWN_CHARACTERS]}{cut}", style="bold")
    for probability, name in sorted(
        zip(tagging.probabilities, TAG_NAMES, strict=True), reverse=True
    ):
        if name in tagging.tags:
            results.print(f"   {probability:.2f}  {TAGS[name].label} ({name})")
    if not tagging.tags:
        results.print("   No tag is likely enough.")
    if turn.parent is not None:
        results.print(f"   Responsiveness {tagging.responsiveness:.2f}")
    results.print()
