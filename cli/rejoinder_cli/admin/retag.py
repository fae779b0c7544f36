import time

from rejoinder.wording import counted
from rejoinder_cli.options import Db, Model
from rejoinder_cli.terminal import progress_bar


def retag(db: Db = None, model: Model = None) -> None:
    """Run a new model over the stored comments. The old results stay. Run it again to resume."""
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder.store.database import require_store
    from rejoinder_cli.collect.embedded import embedded_pipeline
    from rejoinder_stream.pipeline.stats import UNKNOWN_LANGUAGE

    settings = load_settings(db=db, model=model)
    require_store(settings.db)
    with (
        embedded_pipeline(settings, pseudonyms=None) as pipeline,
        rejoinder.open(settings.db) as reader,
        progress_bar() as show,
    ):
        stats, before = pipeline.stats, reader.status()
        comments = max(sum(subreddit.tagged for subreddit in before.subreddits), 1)
        while pipeline.tag_batch():
            show(f"{stats.retagged:,} tagged again", min(stats.retagged / comments, 1))
            time.sleep(0.01)  # a moment for the dashboard to write to SQLite
        pipeline.release_orphans()
        pipeline.tag_due()
        version, carried = reader.status().model_version, reader.totals()["carried"].sum()

    done = stats.tagged + stats.retagged
    if version == before.model_version and not done:
        print(f"Model {version} has already been over every comment. Give another with --model.")
        return
    print(f"Tagged {counted(done, 'comment')}. The views show model {version}.")
    if foreign := stats.skipped[UNKNOWN_LANGUAGE]:
        print(f"Left out: {counted(foreign, 'comment')} {UNKNOWN_LANGUAGE}.")
    if carried:
        print(
            f"{counted(carried, 'comment')} had no text left, and kept an earlier model's results."
        )
