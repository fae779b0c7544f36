"""The training loop, which resumes from its last checkpoint."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import Trained
from rejoinder_inference.layers import Array
from rejoinder_inference.models import Parts
from rejoinder_inference.passages import PassageReader
from rejoinder_inference.rst.network import ParserShape
from rejoinder_inference.rst_lstm import BaseShape
from rejoinder_training.lessons import Lessons
from rejoinder_training.networks import Network
from rejoinder_training.objective import Objective
from rejoinder_training.recipes import Recipe

CHECKPOINT_SECONDS = 120

# Called with the steps done, the steps in all, and the last loss.
OnStep = Callable[[int, int, float], None]


def train(
    lessons: Lessons,
    recipe: Recipe,
    checkpoint: Path,
    device: torch.device,
    on_step: OnStep,
    start: Mapping[str, Array] | None = None,
) -> Trained:
    """`start` replaces the pretrained weights."""
    batches = lessons.batches(recipe)
    if not (steps := len(batches)):
        raise RejoinderError("Everything labelled is in the dev split. Add training labels.")

    torch.manual_seed(recipe.seed)
    network, reader = _untrained(recipe, lessons, device)
    if start:
        network.weights.load_state_dict({name: torch.tensor(w) for name, w in start.items()})
    objective = Objective(network, reader, recipe, lessons.positions).to(device)
    optimiser = _optimiser(objective, recipe)
    schedule = get_linear_schedule_with_warmup(optimiser, int(steps * recipe.warm_up), steps)
    parts = {"objective": objective, "optimiser": optimiser, "schedule": schedule}

    run = lessons.fingerprint(recipe)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if saved["run"] != run:
            raise RejoinderError(
                f"{checkpoint} is from a run with other data or settings. "
                "Repeat those to resume it, or choose another --out."
            )
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        done = saved["done"]

    saved_at = time.monotonic()
    for batch in batches[done:]:
        torch.manual_seed(recipe.seed * steps + done)  # a resumed run drops the same units
        loss = objective(batch)
        if loss.requires_grad:  # a batch may hold no label that this run learns from
            loss.backward()
        torch.nn.utils.clip_grad_norm_(objective.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        done += 1
        if done == steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {name: part.state_dict() for name, part in parts.items()}
            partial = checkpoint.with_suffix(".partial")
            torch.save({"run": run, "done": done, **state}, partial)
            partial.replace(checkpoint)
            saved_at = time.monotonic()
        on_step(done, steps, loss.item())
    return network.trained(reader.tokenizer)


def _untrained(
    recipe: Recipe, lessons: Lessons, device: torch.device
) -> tuple[Network, PassageReader]:
    try:
        config = AutoConfig.from_pretrained(recipe.backbone, revision=recipe.revision)
        config.attention_probs_dropout_prob = recipe.attention_dropout
        backbone = AutoModel.from_pretrained(
            recipe.backbone, revision=recipe.revision, config=config
        )
        tokenizer = AutoTokenizer.from_pretrained(recipe.backbone, revision=recipe.revision)
    except (OSError, ValueError) as error:
        raise RejoinderError(
            f"The backbone {recipe.backbone} did not load ({str(error).splitlines()[0]}) "
            "Give --backbone a Hugging Face model or a folder that you can reach."
        ) from error
    backbone.get_input_embeddings().requires_grad_(not recipe.freeze_word_embeddings)
    reader = PassageReader(tokenizer.backend_tokenizer, recipe.architecture.max_tokens)
    parts = Parts(
        architecture=recipe.architecture,
        tagger=lessons.has_tags,
        parser=ParserShape(labels=lessons.relations) if lessons.documents else None,
        base=BaseShape() if lessons.positions else None,
        languages=lessons.languages,
    )
    return Network(backbone, parts, device), reader


def _optimiser(objective: Objective, recipe: Recipe) -> torch.optim.AdamW:
    pretrained = list(objective.network.backbone.parameters())
    offsets = [objective.tagger.human_offsets] if objective.tagger else []
    known = {*pretrained, *offsets}
    groups = [
        {"params": pretrained, "lr": recipe.encoder_rate},
        {"params": [p for p in objective.parameters() if p not in known], "lr": recipe.head_rate},
        # Offsets must move by whole logits before the rest learns the priors in their place.
        {"params": offsets, "lr": 10 * recipe.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
