"""Reads labelled threads, for `train` and `evaluate`."""

from pathlib import Path

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.records import Post, merge
from rejoinder_stream.sources.discovery import find_sources
from rejoinder_training.corpus import Thread
from rejoinder_training.label_files import read_threads


def labelled_threads(labels: list[Path], dumps: list[Path] | None) -> list[Thread]:
    return read_threads(labels, posts_in(dumps))


def posts_in(dumps: list[Path] | None) -> dict[str, Post]:
    posts: dict[str, Post] = {}
    # These pseudonyms only tell speakers apart, and are never kept.
    for source in find_sources(dumps or [], Pseudonyms("training")):
        for entry in source.read():
            if isinstance(post := entry.record, Post):
                posts[post.name] = merge(posts.get(post.name, post), post)
    return posts
