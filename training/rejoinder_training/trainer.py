"""The training loop, which resumes from its last checkpoint."""

import time
from collections.abc import Callable
from pathlib import Path

import torch
from transformers import get_linear_schedule_with_warmup

from rejoinder.errors import RejoinderError
from rejoinder_inference.folder.model import Model
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.joint_model import JointModel
from rejoinder_training.recipes import Recipe

CHECKPOINT_SECONDS = 120

# Called with the steps done, the steps in all, and the last loss.
OnStep = Callable[[int, int, float], None]


def train(
    data: TrainingData,
    recipe: Recipe,
    checkpoint: Path,
    device: torch.device,
    on_step: OnStep,
    start: Model | None = None,
) -> JointModel:
    """Trains the encoder with every head that the data has labels for.

    `start` lends its weights in place of the pretrained and the random ones.
    """
    batches = data.batches(recipe)
    if not (steps := len(batches)):
        raise RejoinderError("Everything labelled is in the dev split. Add training labels.")

    torch.manual_seed(recipe.seed)
    joint = JointModel(data, recipe, device, start)
    optimiser = _optimiser(joint, recipe)
    schedule = get_linear_schedule_with_warmup(optimiser, int(steps * recipe.warm_up), steps)
    parts = {"model": joint, "optimiser": optimiser, "schedule": schedule}

    run = data.fingerprint(recipe) + (start.version if start else "")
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
        loss = joint(batch, seed=recipe.seed * steps + done)  # a resumed run drops the same units
        if loss.requires_grad:  # a batch may hold no label that this run learns from
            loss.backward()
        torch.nn.utils.clip_grad_norm_(joint.parameters(), 1.0)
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
    return joint


def _optimiser(joint: JointModel, recipe: Recipe) -> torch.optim.AdamW:
    pretrained = dict.fromkeys(joint.encoder.backbone.parameters())
    groups = [
        {"params": list(pretrained), "lr": recipe.encoder_rate},
        {"params": [p for p in joint.parameters() if p not in pretrained], "lr": recipe.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
