"""The shared encoder under every task's head, and their loss on a batch."""

import copy
import json
import random
from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import is_plain_bert
from rejoinder_inference.folder.model import Model
from rejoinder_inference.models import Encoder, Network
from rejoinder_inference.models.encoder import has_bfloat16
from rejoinder_inference.models.export import export
from rejoinder_inference.steps.passages import Packed, Passage, PassageReader
from rejoinder_training.datasets.batches import Batch
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.pruning import keep_layers, layers_of, prune, state_gap
from rejoinder_training.recipes import Recipe
from rejoinder_training.tasks import all_tasks
from rejoinder_training.tasks.task import EncodedBatch

_BATCHES_TO_PRUNE_ON = 4


class JointModel(nn.Module):
    def __init__(
        self, data: TrainingData, recipe: Recipe, device: torch.device, start: Model | None = None
    ) -> None:
        super().__init__()
        self.recipe, self.device = recipe, device
        self.encoder, self.reader = _pretrained(recipe)
        # Not a submodule, so that it is neither trained nor saved.
        self._anchors = [copy.deepcopy(self.encoder).to(device)] if recipe.anchor_weight else []
        weights = {
            task: recipe.task_weights.get(task.network.name, task.weight) for task in all_tasks()
        }
        self.task_weights = {
            task(self.encoder.width, data, recipe): weight
            for task, weight in weights.items()
            if weight and task.can_learn(data, recipe)
        }
        self.tasks = nn.ModuleDict({task.head.name: task for task in self.task_weights})
        if start:
            self._take_weights(start)
        self.to(device)
        self._unpruned = [self._prune(data, recipe.layers)] if recipe.layers else []
        self.train()

    @property
    def networks(self) -> list[Network]:
        return [self.encoder, *(task.head for task in self.task_weights)]

    def forward(self, batch: Batch, seed: int = 0) -> Tensor:
        torch.manual_seed(seed)
        encoded, total = self._encode(batch, random.Random(seed))
        for task, weight in self.task_weights.items():
            if (loss := task(batch, encoded)) is not None:
                total = total + weight * loss
        return total

    def as_model(self, languages: tuple[str, ...]) -> Model:
        """Gives the weights, with every head exported to ONNX."""
        config = json.loads(self.encoder.backbone.config.to_json_string())
        config.pop("transformers_version", None)
        config["hidden_size"] = self.encoder.width  # which some kinds call otherwise
        networks = self.networks
        return Model(
            shapes={network.name: msgspec.to_builtins(network.shape) for network in networks},
            backbone_config=config,
            tokenizer=self.reader.tokenizer.to_str(),
            weights={name: w for network in networks for name, w in network.arrays().items()},
            graphs={name: graph for network in networks for name, graph in export(network).items()},
            languages=languages,
        )

    def _encode(self, batch: Batch, rng: random.Random) -> tuple[EncodedBatch, Tensor]:
        """Gives the encoder's outputs, and its own loss."""
        asked = (passage for task in self.task_weights for passage in task.passages(batch))
        most_tokens = dict.fromkeys(filter(None, asked), self.recipe.context_tokens)
        most_tokens |= {example.reply: self.recipe.reply_tokens for example in batch.examples}
        excerpts = [self.reader.read_whole(excerpt.utterance) for excerpt in batch.excerpts]
        passages = [self.reader.read(passage, most) for passage, most in most_tokens.items()]
        packed = Packed([*passages, *(excerpt.passage for excerpt in excerpts)])
        vectors, means, states = self._run(self.encoder, packed)
        tokens = states[packed.token_rows(len(passages))] if excerpts else states[:0]
        rows = {passage: row for row, passage in enumerate(most_tokens)}

        @torch.no_grad()
        def pretrained_means(some: Sequence[Passage]) -> Tensor:
            return self._run(self._anchors[0], Packed([passages[rows[each]] for each in some]))[1]

        encoded = EncodedBatch(rows, vectors, means, excerpts, tokens, rng, pretrained_means)
        return encoded, self._pruning_loss(packed, states)

    def _prune(self, data: TrainingData, depth: int) -> Encoder:
        batches = data.batches(self.recipe)[:_BATCHES_TO_PRUNE_ON]
        replies = (example.reply for batch in batches for example in batch.examples)
        sample = Packed([self.reader.read(reply, self.recipe.reply_tokens) for reply in replies])
        return prune(self.encoder, depth, lambda encoder: self._run(encoder, sample)[2])

    def _pruning_loss(self, packed: Packed, states: Tensor) -> Tensor:
        if not self._unpruned:
            return states.new_zeros(())
        quickly = torch.autocast(self.device.type, torch.bfloat16, has_bfloat16(self.device))
        with torch.no_grad(), quickly:
            wanted = self._run(self._unpruned[0], packed)[2]
        return self.recipe.unpruned_weight * state_gap(states, wanted)

    def _run(self, encoder: Encoder, packed: Packed) -> tuple[Tensor, ...]:
        ids, lengths, surface = map(torch.tensor, packed.inputs)
        outputs: tuple[Tensor, ...] = encoder(
            ids.to(self.device), lengths.tolist(), surface.to(self.device)
        )
        return outputs

    def _take_weights(self, start: Model) -> None:
        if is_plain_bert(self.encoder.backbone.config.to_dict()):  # `start` may have been pruned
            depth = start.backbone_config.get("num_hidden_layers")
            keep_layers(self.encoder, layers_of(self.encoder)[:depth])
        for network in self.networks:
            lent, own = start.weights_under(f"{network.name}."), network.state_dict()
            shapes = [{name: tuple(w.shape) for name, w in each.items()} for each in (lent, own)]
            if lent and shapes[0] != shapes[1]:
                raise RejoinderError(
                    f"The {network.name} in --start has another shape than this run's. "
                    "Give the backbone and the treebank that it was trained with."
                )
            network.load_state_dict(own | {name: torch.tensor(w) for name, w in lent.items()})


def _pretrained(recipe: Recipe) -> tuple[Encoder, PassageReader]:
    name, revision = recipe.backbone, recipe.revision
    try:
        config = AutoConfig.from_pretrained(name, revision=revision)
        config.attention_probs_dropout_prob = recipe.attention_dropout
        backbone = AutoModel.from_pretrained(
            name, revision=revision, config=config, dtype=torch.float32
        )
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    except (OSError, ValueError) as error:
        raise RejoinderError(
            f"The backbone {name} did not load ({str(error).splitlines()[0]}) "
            "Give --backbone a Hugging Face model or a folder that you can reach."
        ) from error
    backbone.get_input_embeddings().requires_grad_(not recipe.freeze_word_embeddings)
    if recipe.frozen_layers and is_plain_bert(config.to_dict()):
        for part in (backbone.embeddings, *backbone.encoder.layer[: recipe.frozen_layers]):
            part.requires_grad_(False)
    reader = PassageReader(tokenizer.backend_tokenizer, recipe.architecture)
    return Encoder(backbone, recipe.architecture), reader
