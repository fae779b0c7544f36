"""A backbone small enough to train in a test, and invented labels to train it on."""

import re

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import BertConfig, BertModel, BertTokenizer

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.architecture import Architecture
from rejoinder_training.recipes import Recipe

# "Sure." means one thing under a question and another under an insult: only context can tell.
BRANCHES = [
    [("Could you send the map?", "RequestClarification"), ("Sure.", "Positive")],
    [("You are a fool.", "Aggressive Complaint"), ("Sure.", "Sarcasm"), ("No.", "DirectNo")],
    [("The map is wrong.", "CounterArgument"), ("You are right.", "Convergence")],
]


def save_tiny_backbone(folder, layers=1):
    words = {
        w for branch in BRANCHES for text, _ in branch for w in re.findall(r"\w+|\S", text.lower())
    }
    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(words),
        "because",
        "if",
        ",",
    ]
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    BertModel(
        BertConfig(vocab_size=len(vocabulary), initializer_range=0.2, **shape)
    ).save_pretrained(folder)
    return folder


class one_device(TorchDispatchMode):  # noqa: N801
    """Fails where a GPU would: on any operation whose tensors are on different devices."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        # Torch lets a CPU's tensor be copied to a device, or pick rows there.
        if operation.overloadpacket not in (torch.ops.aten.copy_, torch.ops.aten.index):
            tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
            devices = {x.device.type for x in tensors if x.ndim}
            assert len(devices) < 2, f"{operation} got tensors on {sorted(devices)}"
        return operation(*args, **kwargs or {})


def tiny_recipe(backbone, architecture=None, **changes):
    fast = {"epochs": 30, "encoder_rate": 3e-3, "head_rate": 1e-2, "human_offsets": False}
    fast |= {"batch_size": 16}
    return Recipe(
        backbone=str(backbone),
        revision=None,
        architecture=architecture or Architecture(head_size=8),
        **fast | changes,
    )


def write_tag_corpus(path, trees=6):
    """In the form of the paper's file: `parent` is a row's number, and -1 at the root."""
    rows = []
    for tree in range(trees):
        root = len(rows)
        rows.append([tree, "op", "The map.", -1, *[0] * len(TAG_NAMES)])
        for branch in BRANCHES:
            for depth, (text, tags) in enumerate(branch):
                flags = [int(name in tags.split()) for name in TAG_NAMES]
                rows.append([tree, "ab"[depth % 2], text, len(rows) - 1 if depth else root, *flags])
    lines = [["tree_id", "author", "text", "parent", *TAG_NAMES], *rows]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return path
