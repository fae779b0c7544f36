"""The training loop, which resumes from its last checkpoint."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.models import Models
from rejoinder_inference.passages import PassageReader
from rejoinder_inference.rst.network import ParserShape
from rejoinder_inference.rst_lstm import BaseShape
from rejoinder_training.lessons import Lessons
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
    start: Mapping[str, torch.Tensor] | None = None,
    teacher: Bundle | None = None,
) -> tuple[Models, PassageReader]:
    """`start` replaces the pretrained weights, and a `teacher` holds the tags close to its own."""
    batches = lessons.batches(recipe)
    if not (steps := len(batches)):
        raise RejoinderError("Everything labelled is in the dev split. Add training labels.")

    torch.manual_seed(recipe.seed)
    model, reader = _untrained(recipe, lessons)
    if start:
        model.load_state_dict(start)
    model.encoder.uses_bfloat16 = has_bfloat16(device)
    objective = Objective(model, reader, recipe, lessons.positions).to(device).train()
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
        loss = objective(batch, teacher)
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
    model.encoder.uses_bfloat16 = False
    return model.eval(), reader


def has_bfloat16(device: torch.device) -> bool:
    """Natively, that is. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _untrained(recipe: Recipe, lessons: Lessons) -> tuple[Models, PassageReader]:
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
    model = Models(
        backbone,
        recipe.architecture,
        tagger=lessons.has_tags,
        parser=ParserShape(labels=lessons.relations) if lessons.documents else None,
        base=BaseShape() if lessons.positions else None,
    )
    return model, reader


def _optimiser(objective: Objective, recipe: Recipe) -> torch.optim.AdamW:
    pretrained = list(objective.model.encoder.backbone.parameters())
    offsets = [objective.tagger.human_offsets] if objective.tagger else []
    known = {*pretrained, *offsets}
    groups = [
        {"params": pretrained, "lr": recipe.encoder_rate},
        {"params": [p for p in objective.parameters() if p not in known], "lr": recipe.head_rate},
        # Offsets must move by whole logits before the rest learns the priors in their place.
        {"params": offsets, "lr": 10 * recipe.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
