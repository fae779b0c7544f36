from rejoinder_cli.options import Db


def migrate(db: Db = None) -> None:
    """Make a store's tables, or bring them up to this release."""
    from rejoinder.settings import load_settings
    from rejoinder.store.writer import Store

    with Store(load_settings(db=db).db):
        print("The store is up to date.")
