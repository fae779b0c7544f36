"""Rejoinder as a ConvoKit transformer. It needs the `convokit` package."""

from typing import Any

from convokit import Corpus, Transformer

from rejoinder.annotation import Model, annotate_utterances, load_tagger
from rejoinder.domain.columns import ANNOTATIONS
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.errors import RejoinderError


class Annotator(Transformer):  # type: ignore[misc]
    """Adds the columns of `rejoinder.annotate` to each utterance's metadata.

    The arguments are those of `annotate`. It is trained already, so `fit` does nothing.
    """

    def __init__(
        self,
        model: Model = None,
        device: str = "cpu",
        prefix: str = "",
        progress: bool | None = None,
    ) -> None:
        self.model = model
        self.device = device
        self.prefix = prefix
        self.progress = progress

    def transform(self, corpus: Corpus, **_: Any) -> Corpus:
        """Annotates the corpus in place, and returns it. Nothing else in it changes.

        It replaces its own earlier results, and refuses to replace any other metadata.
        """
        utterances = list(corpus.iter_utterances())
        keys = {self.prefix + name for name in ANNOTATIONS}
        for utterance in utterances:
            is_ours = all(self.prefix + tag in utterance.meta for tag in TAG_NAMES)
            if not is_ours and (taken := keys.intersection(utterance.meta)):
                raise RejoinderError(
                    f"Utterances have the metadata {min(taken)}, which the results would replace. "
                    'Give them a prefix, as in Annotator(prefix="model_").'
                )
        records = [
            {
                "id": each.id,
                "conversation_id": each.conversation_id,
                "reply_to": each.reply_to,
                "speaker": each.speaker.id,
                "timestamp": each.timestamp,
                "text": each.text,
                "meta": each.meta.to_dict(),
            }
            for each in utterances
        ]
        conversations = {str(c.id): {"meta": c.meta.to_dict()} for c in corpus.iter_conversations()}
        tagger = load_tagger(self.model, self.device)
        results = annotate_utterances(records, conversations, tagger, self.progress)
        for utterance, values in zip(utterances, results, strict=True):
            for name, value in values.items():
                utterance.add_meta(self.prefix + name, value)
        return corpus
