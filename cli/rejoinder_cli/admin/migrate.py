from rejoinder_cli.options import Db


def migrate(db: Db = None) -> None:
    """Make a store's tables, or bring them up to this release."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder.store.roles import DASHBOARD, READER
    from rejoinder.store.writer import Store

    settings = load_settings(db=db)
    with Store(settings.db) as store:
        if settings.secret:
            # Otherwise the first message to arrive would decide which secret the store has.
            store.require_secret(Pseudonyms.from_settings(settings).fingerprint)
        if settings.reader_password:
            store.allow(READER, settings.reader_password.get_secret_value())
            print(f"The role {READER} can read it.")
        if settings.feedback_password:
            store.allow(DASHBOARD, settings.feedback_password.get_secret_value())
            print(f"The role {DASHBOARD} can read it, and write what the dashboard's users enter.")
    print("The store is up to date.")
