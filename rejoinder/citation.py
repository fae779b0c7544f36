"""What a paper must say of the model that gave its data."""

from importlib.metadata import version as release_of

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.search import ABUSE

REFERENCES = (
    "Angelopoulos, Duchi and Zrnic (2023). PPI++: Efficient Prediction-Powered Inference. "
    "arXiv:2311.01453.",
    "Chistova and Smirnov (2022). Discourse-aware text classification for argument mining.",
    "Tsur and Tulpan (2023). A Deeper (Autoregressive) Approach to Non-Convergent Discourse "
    "Parsing. EMNLP.",
    "Zakharov et al. (2021). Discourse Parsing of Contentious, Non-Convergent Online Discussions. "
    "ICWSM.",
)


def methods_paragraph(version: str, card: ModelCard) -> str:
    """Describes a model by the figures that it carries, and then lists the references."""
    sentences = (
        f"Comments were annotated automatically with Rejoinder {release_of('rejoinder')}, "
        f"model {version}.",
        f"It gives each comment any of the {len(TAG_NAMES)} discourse tags of Zakharov et al. "
        "(2021), with a network that follows N-CoDiP (Tsur and Tulpan, 2023) and reads the comment "
        "with what it answers. Stances, where given, follow Chistova and Smirnov (2022).",
        _accuracy(card),
        "Its intervals are 95% and clustered by thread. They take the model's output as true, "
        "unless they are reported as corrected: those allow for its errors on a labelled random "
        "sample, by prediction-powered inference (Angelopoulos, Duchi and Zrnic, 2023).",
    )
    return "\n".join((" ".join(sentences), "", *REFERENCES))


def _accuracy(card: ModelCard) -> str:
    labels = {signal.name: signal.label.lower() for signal in SIGNALS} | {ABUSE: ABUSE}
    figures = [
        f"{quality.precision:.2f} and {quality.recall:.2f} for {label} "
        f"({quality.labelled:,} examples)"
        for name, label in labels.items()
        if (quality := card.quality.get(name)) and quality.labelled and quality.given
    ]
    if not figures:
        return "Its accuracy was not recorded."
    return (
        f"On the model's held-out labels, precision and recall were {', '.join(figures)}. "
        "The shipped model's held-out labels are largely model-labelled, and accuracy on other "
        "communities may be lower."
    )
