"""Which language a text is in, by py3langid's naive Bayes model."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from rejoinder.domain.text import Utterance

_OPENING = 200  # characters: enough to clear most texts
_NO_LANGUAGE = "zxx"
# Short English, slang and names look like any language, so the doubt goes to the known one.
_RULED_OUT, _LIKELY = 1e-3, 0.3
_SHARE_TO_KNOW = 0.1


def unknown_language(utterance: Utterance, known: Collection[str]) -> str | None:
    """Its ISO 639 code, if the writer's own words are surely in none of the known languages."""
    text = utterance.prose
    if not known or _identifier().classify(text[:_OPENING])[0] in known:
        return None
    ranked: dict[str, float] = dict(_identifier().rank(text))
    best = next(iter(ranked))
    is_sure = ranked[best] > _LIKELY and sum(ranked[code] for code in known) < _RULED_OUT
    return best if is_sure and best != _NO_LANGUAGE else None


def languages_of(utterances: Iterable[Utterance]) -> tuple[str, ...]:
    """Those that a model trained on these texts can be said to know."""
    letters: Counter[str] = Counter()
    for utterance in utterances:
        letters[_identifier().classify(utterance.prose[:_OPENING])[0]] += len(utterance.prose)
    least = _SHARE_TO_KNOW * letters.total()
    return tuple(sorted(code for code, count in letters.items() if count >= least))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
