import pytest

from rejoinder.domain.tagging import Turn
from rejoinder.domain.tags import HOSTILE
from rejoinder.domain.text import normalise
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.runtimes.recording import RecordingRuntime
from rejoinder_inference.steps.encoding import TextEncoder
from rejoinder_stream.sources.demo import Demo
from tests.invented import PSEUDONYMS

# All invented.
CLAIM = (
    "Cities should ban cars from their centres. It would cut pollution and nobody would lose out."
)
QUESTION = "Does anyone know what time the library closes on Sundays?"
ARGUMENT = (
    "But people would lose out. Disabled residents depend on cars, and shops need deliveries, so a "
    "ban would hurt the very people who have no other choice. Pollution would only move elsewhere."
)
INSULT = "You are a fucking idiot and you clearly didn't read a word I wrote."


@pytest.fixture(scope="module")
def tagger():
    return Annotator.load()


def recording(tagger, cache_size=100):
    """A new annotator, and a call that counts the windows that it has encoded."""
    runtime = RecordingRuntime(tagger.runtime)
    annotator = Annotator(tagger.model, runtime, TextEncoder(tagger.model, runtime, cache_size))
    return annotator, lambda: sum(len(x[1]) for c, x in runtime.calls if c.startswith("encoder"))


def reply_to(tagger, parent, text):
    return tagger.tag([Turn(parent), Turn(text, 0)])[1]


@pytest.mark.parametrize(
    ("parent", "text", "tag", "is_hostile"),
    [
        (CLAIM, ARGUMENT, "CounterArgument", False),
        (CLAIM, INSULT, "Aggressive", True),
        (CLAIM, "Stop putting words in my mouth. You keep strawmanning me.", "Complaint", True),
        (
            CLAIM,
            "You're right, I hadn't thought of that. You changed my mind.",
            "Convergence",
            False,
        ),
        (CLAIM, "What do you mean by centres? Could you clarify?", "RequestClarification", False),
        (CLAIM, "Do you have any evidence or a source for that claim?", "AttackValidity", False),
        (CLAIM, "It failed in Oslo, see [this study](https://example.org/oslo).", "Sources", False),
        (QUESTION, "It closes at five on Sundays, and at nine on weekdays.", "Answer", False),
        ("It closes at five.", "Thank you so much, that is really helpful!", "Positive", False),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_plain_cases_get_their_tag(tagger, parent, text, tag, is_hostile):
    tags = reply_to(tagger, parent, text).tags
    assert tag in tags
    assert bool(tags & HOSTILE.tags) == is_hostile


def test_an_argument_is_more_responsive_than_an_insult_of_its_length(tagger):
    rant = f"{INSULT} Shut up and go away, you pathetic troll. I am done wasting my time on you."
    assert reply_to(tagger, CLAIM, ARGUMENT).responsiveness > 0.8
    assert reply_to(tagger, CLAIM, rant).responsiveness < 0.4


def test_an_insult_is_riskier_than_the_threshold_and_an_argument_or_thanks_is_not(tagger):
    insult = reply_to(tagger, "Stop lying. You know nothing about this.", INSULT)
    assert insult.risk >= tagger.card.alert_threshold
    assert insult.reasons & HOSTILE.tags
    for calm in (ARGUMENT, "Thanks, that helps!", "lol"):
        assert reply_to(tagger, CLAIM, calm).risk < tagger.card.alert_threshold


def test_lacking_their_parents_makes_few_more_comments_hostile(tagger):
    posts = {entry.record.name: entry.record for entry in Demo(PSEUDONYMS).read()}
    replies = [post for post in posts.values() if post.is_comment][:150]
    turns = [Turn(posts[reply.parent].text) for reply in replies]
    turns += [Turn(reply.text, place) for place, reply in enumerate(replies)]
    turns += [Turn(reply.text) for reply in replies]
    hostile = [bool(each.tags & HOSTILE.tags) for _, each in sorted(tagger.tag(turns).items())]
    with_parent, alone = sum(hostile[150:300]), sum(hostile[300:])
    assert alone <= with_parent + 0.08 * len(replies)


def test_cached_uncached_and_batched_tagging_agree(tagger):
    texts = [CLAIM, ARGUMENT, "No.", INSULT, ARGUMENT * 12, QUESTION]
    branch = [Turn(text, n - 1 if n else None) for n, text in enumerate(texts)]
    together = recording(tagger, cache_size=0)[0].tag(branch)

    cached, windows = recording(tagger)
    assert cached.tag(branch[:1])[0] == together[0]
    for n in range(1, len(texts)):
        pair = [Turn(texts[n - 1], tags=together[n - 1].tags), Turn(texts[n], 0)]
        assert cached.tag(pair) == {1: together[n]}
    assert windows() == len(texts) + 1  # the long text has two


def test_an_expected_text_is_encoded_early_and_only_once(tagger):
    turns = [Turn(CLAIM), Turn(ARGUMENT, 0)]
    unexpected, (tagger, windows) = tagger.tag(turns), recording(tagger)
    tagger.expect([CLAIM, ARGUMENT])
    tagger.expect([INSULT])
    assert windows() == 3
    assert (tagger.tag(turns), windows()) == (unexpected, 3)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Das stimmt doch überhaupt nicht, und das weißt du auch.", "de"),
        ("No estoy de acuerdo, porque las tiendas necesitan repartos.", "es"),
        ("それは違うと思います。", "ja"),
        ("> Das stimmt doch überhaupt nicht, und das weißt du auch.\n\nWhy not?", None),
        *((text, None) for text in ("lol", "Ba dum tss", "🙂", "https://example.de/a", "1234")),
    ],
)
def test_only_a_text_that_is_surely_in_another_language_goes_untagged(tagger, text, language):
    tagging = reply_to(tagger, CLAIM, text)
    assert tagging.unknown_language == language
    assert (tagging.risk is None) == (tagging.rhetoric is None) == bool(language)


def test_a_reply_is_decoded_with_the_tags_just_given_to_its_parent(tagger):
    decoded = tagger.tag([Turn(INSULT), Turn("Fine.", 0)])

    def under(tags):
        return tagger.tag([Turn(INSULT, tags=tags), Turn("Fine.", 0)])[1]

    assert decoded[1] == under(decoded[0].tags) != under(frozenset({"Positive"}))


def test_a_long_comment_keeps_its_start_and_its_end(tagger):
    read = tagger.encoder.reader.read((normalise("Hello [SEP] " + "and " * 900 + "goodbye"),))
    tokens = [tagger.encoder.reader.tokenizer.id_to_token(i) for i in read.windows[0]]
    assert (len(tokens), tokens[1], tokens[-2], tokens.count("[SEP]")) == (
        256,
        "hello",
        "goodbye",
        1,
    )
