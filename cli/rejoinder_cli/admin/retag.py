from rejoinder.wording import counted
from rejoinder_cli.options import Db, Device, Model
from rejoinder_cli.terminal import progress_bar


def retag(db: Db = None, model: Model = None, device: Device = None) -> None:
    """Move a store to a new model, and try again the posts that were set aside.

    The old results stay. Run it again to resume.
    """
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder.store.database import require_store
    from rejoinder_cli.collect.embedded import embedded_pipeline
    from rejoinder_stream.pipeline.stats import UNKNOWN_LANGUAGE

    settings = load_settings(db=db, model=model, device=device)
    require_store(settings.db)
    with (
        embedded_pipeline(settings, pseudonyms=None, replaces_model=True) as pipeline,
        rejoinder.open(settings.db) as reader,
        progress_bar() as show,
    ):
        stats, before = pipeline.stats, reader.status()
        comments = max(sum(subreddit.tagged for subreddit in before.subreddits), 1)
        pipeline.retry_set_aside()
        pipeline.finish(
            lambda: show(f"{stats.retagged:,} tagged again", min(stats.retagged / comments, 1))
        )
        set_aside = sum(reader.set_aside().values())
        version, carried = reader.status().model_version, reader.totals()["carried"].sum()

    done = stats.tagged + stats.retagged
    if version == before.model_version and not (done or set_aside):
        print(f"Model {version} has already been over every comment. Give another with --model.")
        return
    print(f"Tagged {counted(done, 'comment')}. The views show model {version}.")
    if set_aside:
        print(f"The model fails on {counted(set_aside, 'post')}. `rejoinder status` says why.")
    if foreign := stats.skipped[UNKNOWN_LANGUAGE]:
        print(f"Left out: {counted(foreign, 'comment')} {UNKNOWN_LANGUAGE}.")
    if carried:
        print(
            f"{counted(carried, 'comment')} had no text left, and kept an earlier model's results."
        )
