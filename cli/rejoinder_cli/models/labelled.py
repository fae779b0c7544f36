"""What `train` and `evaluate` read: labelled threads, their posts, and a model."""

from dataclasses import dataclass
from pathlib import Path

import rejoinder
from rejoinder.domain.post import Post, merge
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import load_settings
from rejoinder_inference.bundle import Bundle
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_training.corpus import Thread
from rejoinder_training.devices import choose_device, load_on
from rejoinder_training.label_files import PostSource, read_threads


def labelled_threads(
    labels: list[Path], dumps: list[Path] | None, db: str | None = None
) -> list[Thread]:
    posts = posts_in(dumps)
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
    for source in find_sources(dumps or [], Pseudonyms("training")):
        for entry in source.read():
            if isinstance(post := entry.record, Post):
                posts[post.name] = merge(posts.get(post.name, post), post)
    return posts


def load_model(model: Path | None, device: str | None) -> Bundle:
    return load_on(load_settings(model=model).model, choose_device(device))
