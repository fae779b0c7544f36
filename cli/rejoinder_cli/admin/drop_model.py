from typing import Annotated

from typer import Argument

from rejoinder.wording import counted
from rejoinder_cli.options import Db
from rejoinder_cli.terminal import print_table, printable


def drop_model(
    version: Annotated[
        str | None, Argument(help="An earlier model's version. Default: list them, and drop none.")
    ] = None,
    db: Db = None,
) -> None:
    """Delete an earlier model's results for good, to free their space."""
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder.store.database import require_store
    from rejoinder.store.writer import Store

    db = load_settings(db=db).db
    if version is None:
        with rejoinder.open(db) as reader:
            rows = [
                (
                    model["version"],
                    f"{model['added_at']:%Y-%m-%d}",
                    f"{reader.totals(model['version'])['comments'].sum():,}",
                    "In the views" * model["is_active"],
                )
                for model in reader.model_versions().to_dict("records")
            ]
        print_table(("Model", "Added", "Results", "Shown"), rows)
        return
    require_store(db)
    with Store(db) as store:
        results = counted(sum(store.drop_model(version)), "result")
    print(printable(f"Dropped model {version} and its {results}. The store reuses their space."))
