"""The training loop, which resumes from its last checkpoint."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from rejoinder.errors import RejoinderError
from rejoinder_inference.ncodip import NCoDiP
from rejoinder_inference.passages import PassageReader
from rejoinder_training.batches import epoch_batches, stretches
from rejoinder_training.corpus import Thread
from rejoinder_training.objective import TaggerObjective
from rejoinder_training.recipes import Recipe

CHECKPOINT_SECONDS = 120

# Called with the steps done, the steps in all, and the last loss.
OnStep = Callable[[int, int, float], None]


def train(
    threads: Sequence[Thread],
    recipe: Recipe,
    checkpoint: Path,
    device: torch.device,
    on_step: OnStep,
) -> tuple[NCoDiP, PassageReader]:
    pool = stretches(threads, recipe.architecture.context_size)
    if not pool:
        raise RejoinderError("Every labelled thread is in the dev split. Add training labels.")
    epoch_steps = math.ceil(sum(map(len, pool)) / recipe.batch_size)
    steps = epoch_steps * recipe.epochs

    torch.manual_seed(recipe.seed)
    objective = TaggerObjective(*_untrained(recipe), recipe).to(device).train()
    optimiser = _optimiser(objective, recipe)
    schedule = get_linear_schedule_with_warmup(optimiser, int(steps * recipe.warm_up), steps)
    parts = {"objective": objective, "optimiser": optimiser, "schedule": schedule}

    run = _fingerprint(recipe, threads)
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
    for epoch in range(done // epoch_steps, recipe.epochs):
        for batch in epoch_batches(pool, recipe, epoch)[done % epoch_steps :]:
            torch.manual_seed(recipe.seed * steps + done)  # a resumed run drops the same units
            loss = objective(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(objective.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            done += 1
            if done % epoch_steps == 0 or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                state = {name: part.state_dict() for name, part in parts.items()}
                partial = checkpoint.with_suffix(".partial")
                torch.save({"run": run, "done": done, **state}, partial)
                partial.replace(checkpoint)
                saved_at = time.monotonic()
            on_step(done, steps, loss.item())
    return objective.model.eval(), objective.reader


def _fingerprint(recipe: Recipe, threads: Sequence[Thread]) -> str:
    data = [
        [(turn.text, turn.parent, thread.labels.get(i)) for i, turn in enumerate(thread.turns)]
        for thread in threads
    ]
    return hashlib.sha256(msgspec.json.encode([recipe, data], order="deterministic")).hexdigest()


def _untrained(recipe: Recipe) -> tuple[NCoDiP, PassageReader]:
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
    return NCoDiP(backbone, recipe.architecture), reader


def _optimiser(objective: TaggerObjective, recipe: Recipe) -> torch.optim.AdamW:
    pretrained = list(objective.model.encoder.backbone.parameters())
    known = {*pretrained, objective.human_offsets}
    groups = [
        {"params": pretrained, "lr": recipe.encoder_rate},
        {"params": [p for p in objective.parameters() if p not in known], "lr": recipe.head_rate},
        # Offsets must move by whole logits before the rest learns the priors in their place.
        {"params": [objective.human_offsets], "lr": 10 * recipe.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
