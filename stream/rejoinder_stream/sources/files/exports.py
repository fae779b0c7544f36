"""Rejoinder's own exports, whose ids and communities already name their site."""

from dataclasses import replace

from rejoinder.domain.post import REDDIT, Post, is_web_address
from rejoinder_stream.sources.fields import Fields


def as_exported(post: Post, site: str, fields: Fields) -> Post:
    """Give back its site, own id and link to a post that was read with its ids as they stand."""
    if site == REDDIT:
        return post
    url = fields.text("url")
    source_id = fields.name("source_id")
    return replace(post, site=site, source_id=source_id, url=url if is_web_address(url) else None)
