"""What `train` and `evaluate` read: labelled threads, their posts, and a model."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import rejoinder
from rejoinder.domain.post import Post, merge
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import load_settings
from rejoinder_inference.folder.files import load_model
from rejoinder_inference.runtimes import CPU
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_training.datasets.comment_labels import PostSource
from rejoinder_training.datasets.corpus import Thread, sample_threads, threads_of_posts
from rejoinder_training.datasets.label_files import read_threads
from rejoinder_training.frozen_model import FrozenModel

_MOST_EVERYDAY_COMMENTS = 16_000  # enough to count alerts on
_MOST_UNLABELLED_COMMENTS = 10_000  # more would outweigh the forums that the labels are from


def labelled_threads(labels: list[Path], posts: dict[str, Post], db: str | None) -> list[Thread]:
    if db is None:
        return read_threads(labels, posts)
    with rejoinder.open(db) as reader:
        return read_threads(labels, _DumpsThenStore(posts, reader.comments()))


@dataclass(frozen=True, slots=True)
class _DumpsThenStore:
    posts: dict[str, Post]
    store: PostSource

    def get(self, name: str) -> Post | None:
        return self.posts.get(name) or self.store.get(name)


def posts_in(dumps: list[Path] | None) -> dict[str, Post]:
    posts: dict[str, Post] = {}
    # These pseudonyms only tell speakers apart, and are never kept.
    for source in find_sources(dumps, Pseudonyms("training")) if dumps else []:
        for entry in source.read():
            if isinstance(post := entry.record, Post):
                posts[post.name] = merge(posts.get(post.name, post), post)
    return posts


def unlabelled_threads(dumps: list[Path] | None, but: Collection[str]) -> list[Thread]:
    """Draws the threads that a teacher will label."""
    threads = (thread for thread in _threads_in(dumps) if thread.id not in but)
    return sample_threads(threads, _MOST_UNLABELLED_COMMENTS, seed="unlabelled")


def everyday_threads(dumps: list[Path] | None) -> list[Thread]:
    """Draws the threads on which alerts are counted.

    Labelled threads stay in the draw: many were picked for conflict, so the rest are too calm.
    """
    return sample_threads(_threads_in(dumps), _MOST_EVERYDAY_COMMENTS)


def _threads_in(dumps: list[Path] | None) -> list[Thread]:
    return threads_of_posts(posts_in(dumps).values(), "unlabelled")


def frozen_model(folder: Path | None, device: str | None) -> FrozenModel:
    settings = load_settings(model=folder)
    return FrozenModel.of(load_model(settings.model), device_or_gpu(device))


def device_or_gpu(device: str | None) -> str:
    """Gives the device that was named, or else a GPU where there is one."""
    if device or not find_spec("torch"):
        return device or CPU
    import torch

    return "cuda" if torch.cuda.is_available() else CPU
