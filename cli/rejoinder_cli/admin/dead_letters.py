from typing import Annotated

from typer import Option

from rejoinder.wording import counted
from rejoinder_cli.options import Db, Json, Kafka
from rejoinder_cli.terminal import print_json, print_table

_SHOWN_CHARACTERS = 60


def dead_letters(
    replay: Annotated[bool, Option("--replay", help="Send them back to the workers.")] = False,
    db: Db = None,
    kafka: Kafka = None,
    as_json: Json = False,
) -> None:
    """List the Kafka messages that the workers could not read, and have not been replayed."""
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder.store.writer import Store
    from rejoinder_stream.kafka import dead_letters as letters
    from rejoinder_stream.kafka.broker import Broker

    settings = load_settings(db=db, kafka=kafka)
    with Broker(settings) as broker, rejoinder.open(settings.db) as reader:
        if replay:
            with Store(settings.db) as store:
                count = letters.replay(broker, reader, store)
            print(f"Replayed {counted(count, 'dead letter')}.")
            return
        rows = [
            (letter.origin, letter.cause, (letter.received.value or b"").decode(errors="replace"))
            for page in letters.waiting(broker, reader)
            for letter in page
        ]
    header = ("origin", "cause", "message")
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    elif rows:
        print_table(header, ((*row[:2], row[2][:_SHOWN_CHARACTERS]) for row in rows))
    else:
        print("There are no dead letters.")
