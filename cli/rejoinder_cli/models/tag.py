from itertools import zip_longest

from rejoinder.domain.abuse import ABUSE_LABELS
from rejoinder.domain.scores import Factors
from rejoinder.domain.tagging import Tagging, Turn
from rejoinder.domain.tags import TAG_NAMES, TAGS
from rejoinder_cli.options import Device, Json, Model, TextFile
from rejoinder_cli.terminal import print_json, printable, read_text, results

_SHOWN_CHARACTERS = 200


def tag(
    file: TextFile = None,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Tag one exchange, in which each post answers the one before.

    Separate posts with a line of ---. Without one, blank lines separate them; without those, each
    line is a post.
    """
    from rejoinder.settings import load_settings
    from rejoinder_stream.sources.files.exchange import parse_exchange

    turns = parse_exchange(
        read_text(file, "Paste the posts with --- between them, then press Ctrl-D.")
    )

    from rejoinder_inference.annotator import Annotator

    settings = load_settings(model=model, device=device)
    tagger = Annotator.load(settings.model, settings.device)
    taggings = tagger.tag(turns)
    if as_json:
        print_json([_record(turn, taggings.get(i), tagger.version) for i, turn in enumerate(turns)])
    else:
        for place, turn in enumerate(turns):
            text = printable(f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text)
            cut = "…" if len(text) > _SHOWN_CHARACTERS else ""
            results.print(f"{place + 1}. {text[:_SHOWN_CHARACTERS]}{cut}", style="bold")
            lines = _findings(turn, taggings.get(place), tagger.card.alert_threshold)
            results.print("".join(f"   {line}\n" for line in lines))


def _record(turn: Turn, given: Tagging | None, version: str) -> dict[str, object]:
    tagging = None if given is None or given.unknown_language else given
    answering = None if turn.parent is None else tagging
    return {
        "speaker": turn.speaker,
        "text": turn.text,
        "tags": [name for name in TAG_NAMES if tagging and name in tagging.tags],
        "responsiveness": answering and answering.responsiveness,
        **dict(zip_longest(Factors._fields, (answering and answering.factors) or ())),
        "abuse": tagging and tagging.abuse,
        "abuse_score": tagging and tagging.abuse_score,
        "risk": tagging and tagging.risk,
        "probabilities": tagging and dict(zip(TAG_NAMES, tagging.probabilities, strict=True)),
        "unknown_language": given and given.unknown_language,
        "model_version": version,
    }


def _findings(turn: Turn, tagging: Tagging | None, threshold: float | None) -> list[str]:
    if tagging is None:
        return ["Deleted, so not tagged."]
    if tagging.unknown_language:
        return [f"In a language that the model lacks ({tagging.unknown_language}), so not tagged."]
    ranked = sorted(zip(tagging.probabilities, TAG_NAMES, strict=True), reverse=True)
    given = [f"{p:.2f}  {TAGS[name].label} ({name})" for p, name in ranked if name in tagging.tags]
    lines = given or ["No tag is likely enough."]
    if turn.parent is not None:
        factors = zip(Factors._fields, tagging.factors or (), strict=False)
        product = " × ".join(f"{name} {value:.2f}" for name, value in factors)
        lines.append(f"Responsiveness {tagging.responsiveness:.2f}{product and f' ({product})'}")
    if tagging.abuse:
        lines.append(f"Abuse: {ABUSE_LABELS[tagging.abuse].lower()} ({tagging.abuse_score:.2f})")
    if tagging.risk is not None:
        lines.append(f"Risk {tagging.risk:.2f} (heating up from {threshold})")
    return lines
