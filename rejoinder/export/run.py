"""One export: streamed, whole or not there at all, and described by a manifest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version as release_of
from itertools import compress, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from rejoinder.domain.post import ANY_SUBREDDIT, Gap
from rejoinder.errors import RejoinderError
from rejoinder.export.convokit import write_as_convokit
from rejoinder.export.rows import Batch, as_exported
from rejoinder.export.tables import write_as_csv, write_as_parquet
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.search import Search
from rejoinder.store.reader import Reader

_WRITERS = {"csv": write_as_csv, "parquet": write_as_parquet}

# Called with the comments written, and roughly the share done.
OnProgress = Callable[[int, float], None]


class Export:
    def __init__(
        self,
        reader: Reader,
        search: Search,
        version: str | None,
        pseudonyms: Pseudonyms,
        with_text: bool,
    ) -> None:
        versions = list(reader.model_versions()["version"])
        if version not in (None, *versions) or not versions:
            known = ", ".join(versions) or "none, so replay something first"
            raise RejoinderError(f"The store has no such results. Its models: {known}.")
        self._reader = reader
        self._search = search
        self._version = version or versions[0]
        self._pseudonyms = pseudonyms
        self._with_text = with_text
        self._counts: Counter[str] = Counter(comments=0, threads=0, without_text=0, carried=0)
        self._by_subreddit: Counter[str] = Counter()

    @property
    def comments(self) -> int:
        return self._counts["comments"]

    def write(self, out: Path, form: str, on_progress: OnProgress) -> Path:
        """Gives the manifest's path."""
        is_folder = form == "convokit"
        manifest = (
            out / "manifest.json" if is_folder else out.with_name(f"{out.name}.manifest.json")
        )
        if out.exists():
            raise RejoinderError(f"{out} exists. Remove it, or give another name.")
        if not out.parent.is_dir():
            raise RejoinderError(f"There is no folder {out.parent}. Make it, or give another.")
        with TemporaryDirectory(dir=out.parent, prefix=".export-") as folder:
            draft = Path(folder) / "draft"
            if is_folder:
                write_as_convokit(draft, self._with_untagged(self._batches(on_progress)))
            else:
                _WRITERS[form](draft, self._batches(on_progress))
            if not self.comments:
                raise RejoinderError("No tagged comment matches. Widen the filters.")
            described = msgspec.json.format(msgspec.json.encode(self._manifest(form)))
            drafted_manifest = (draft if is_folder else Path(folder)) / manifest.name
            drafted_manifest.write_bytes(described + b"\n")
            for path in Path(folder).rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
            if not is_folder:
                drafted_manifest.replace(manifest)
            draft.rename(out)
        return manifest

    def _with_untagged(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Only an export of whole threads gets placeholders: a filter's gaps are meant."""
        is_whole = replace(self._search, subreddits=(), thread_id=None) == Search()
        for batch in batches:
            threads, untagged = batch["thread_id"], defaultdict(list)
            opened = list(compress(threads, batch["opens_thread"]))
            if is_whole and opened:
                for thread, *post in self._reader.comments(self._version).untagged(opened):
                    untagged[thread].append(post)
            yield {**batch, "untagged": [untagged[t] if is_whole else None for t in threads]}

    def _batches(self, on_progress: OnProgress) -> Iterator[Batch]:
        most, last = self._reader.totals(self._version)["comments"].sum(), None
        for stored in self._reader.comments(self._version).stream(self._search):
            threads = stored["thread_id"]
            opens = [this != before for before, this in pairwise([last, *threads])]
            self._counts.update(
                comments=len(threads),
                threads=sum(opens),
                without_text=stored["body"].count(None),
                carried=len(threads) - stored["carried_from"].count(None),
            )
            self._by_subreddit.update(stored["subreddit"])
            last = threads[-1]
            yield as_exported(stored | {"opens_thread": opens}, self._pseudonyms, self._with_text)
            on_progress(self.comments, self.comments / most)

    def _manifest(self, form: str) -> dict[str, object]:
        return {
            "rejoinder": release_of("rejoinder"),
            "exported_at": datetime.now(UTC).replace(microsecond=0),
            "format": form,
            "model_version": self._version,
            "filters": {name: value for name, value in asdict(self._search).items() if value},
            "with_text": self._with_text,
            "counts": {**self._counts, "by_subreddit": dict(self._by_subreddit)},
            "gaps": [gap for gap in self._reader.status().gaps if self._bears_on(gap)],
            "mentions_match_authors": self._reader.has_secret(self._pseudonyms.fingerprint),
            "methods": self._reader.methods(self._version),
            "notice": "A model gave these results. Authors are pseudonyms, but this is not "
            "anonymous: a comment's id or text can be looked up on its site.",
        }

    def _bears_on(self, gap: Gap) -> bool:
        search = self._search
        names = {ANY_SUBREDDIT, *(name.lower() for name in search.subreddits)}
        is_elsewhere = search.subreddits and gap.subreddit not in names
        is_earlier = search.since and gap.ended_at < search.since
        is_later = search.before and gap.started_at and gap.started_at >= search.before
        return not (is_elsewhere or is_earlier or is_later)
