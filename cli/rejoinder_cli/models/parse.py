from enum import StrEnum
from typing import Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Device, Model, TextFile
from rejoinder_cli.terminal import read_text


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    RS3 = "rs3"


def parse(
    file: TextFile = None,
    form: Annotated[Format, Option("--format", help="How to print the tree.")] = Format.TEXT,
    as_json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    claim: Annotated[
        str | None, Option(help="Also give the text's and each unit's stance on this claim.")
    ] = None,
    model: Model = None,
    device: Device = None,
) -> None:
    """Print the RST tree of one text, which may be Markdown."""
    from rejoinder.domain.tagging import Rhetoric, Turn
    from rejoinder.domain.text import normalise, storable
    from rejoinder.settings import load_settings
    from rejoinder_cli.models import tree_formats
    from rejoinder_stream.sources.fields import MAX_TEXT_CHARACTERS

    markdown = storable(read_text(file, "Paste the text, then press Ctrl-D."))
    if len(markdown) > MAX_TEXT_CHARACTERS:
        raise RejoinderError(
            f"The text is longer than {MAX_TEXT_CHARACTERS:,} characters. Parse it in parts."
        )
    utterance = normalise(markdown)
    if not utterance.text:
        raise RejoinderError("The text is empty. Name a file, or pipe some text in.")

    from rejoinder_inference.annotator import Annotator
    from rejoinder_inference.folder.files import load_model
    from rejoinder_inference.runtimes import open_runtime
    from rejoinder_inference.steps.encoding import TextEncoder
    from rejoinder_inference.steps.languages import unknown_language
    from rejoinder_inference.steps.parsing.parser import Parser

    settings = load_settings(model=model, device=device)
    loaded = load_model(settings.model)
    runtime = open_runtime(loaded, settings.device)
    if language := unknown_language(utterance, loaded.languages):
        raise RejoinderError(
            f"The text is in a language that the model lacks ({language}). "
            "Give --model a parser that was trained for it."
        )
    rhetoric = None
    if claim is not None:
        loaded.require("rst_lstm")
        rhetoric = (
            Annotator(loaded, runtime).tag([Turn(markdown, title=storable(claim))])[0].rhetoric
        )
    if rhetoric is None:
        trees = Parser(loaded, runtime).parse_all(TextEncoder(loaded, runtime), [utterance])
        rhetoric = Rhetoric(trees[utterance])

    if as_json or form is Format.JSON:
        tree_formats.print_as_json(utterance.text, rhetoric, loaded.version)
    elif form is Format.RS3:
        print(tree_formats.as_rs3(utterance.text, rhetoric.tree))
    else:
        print(tree_formats.as_text(utterance.text, rhetoric))
