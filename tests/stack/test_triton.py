from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from tritonclient import grpc

from rejoinder.domain.tagging import Turn
from rejoinder.errors import OutageError
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.triton.client import TritonTagger, _split
from tests.invented import dump_discussions
from tests.services.processes import free_port


@pytest.fixture(scope="module")
def embedded():
    return LocalTagger(load_bundle())


def branches(size, seed):
    records = dump_discussions(size, threads=3, seed=seed)
    places = {record["id"]: place for place, record in enumerate(records)}
    return [
        Turn(
            r["body"] + " é🙂",
            places[r["parent_id"][3:]],
            r["author"],
            title="The town needs a bridge",
        )
        if "body" in r
        else Turn(r["title"], tags=frozenset(), is_submission=True)
        for r in records
    ]


def test_a_batch_too_large_for_the_server_is_split_and_tagged_as_embedded(triton, embedded):
    tagger, turns = TritonTagger(triton.address), branches(150, seed=1)
    assert (tagger.version, tagger.context_size) == (embedded.version, 2)
    assert tagger.card == embedded.card
    assert tagger.tag(turns) == embedded.tag(turns)


def test_requests_from_several_workers_share_a_pass_and_keep_their_own_answers(triton, embedded):
    def counts():
        (model,) = grpc.InferenceServerClient(triton.address).get_inference_statistics().model_stats
        return model.inference_stats.success.count, model.execution_count

    batches = [branches(5, seed) for seed in range(12)]
    before = counts()
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda turns: TritonTagger(triton.address).tag(turns), batches))
    requests, passes = (now - then for now, then in zip(counts(), before, strict=True))
    assert answers == [embedded.tag(turns) for turns in batches]
    assert passes < requests


def test_a_malformed_request_is_refused_and_the_server_goes_on(triton):
    tagger = TritonTagger(triton.address)
    with pytest.raises(OutageError, match="a parent must come before its reply"):
        tagger._infer([Turn("Mine.", parent=0)])
    assert tagger.tag([Turn("Fine.")])


def test_an_answer_from_another_model_is_not_filed_under_the_old_one(triton, embedded):
    tagger = TritonTagger(triton.address)
    tagger._served = replace(tagger._ask(), version="before")
    with pytest.raises(OutageError, match="changed its model"):
        tagger.tag([Turn("Hello.")])
    assert tagger.version == embedded.version


def test_no_server_is_an_outage():
    with pytest.raises(OutageError, match=r"Triton at 127\.0\.0\.1:\d+ is not available"):
        TritonTagger(f"127.0.0.1:{free_port()}").tag([Turn("Hello.")])


def test_each_part_of_a_split_carries_k_ancestors():
    chain = [Turn("x", n - 1 if n else None) for n in range(6)]
    assert list(_split(chain, context_size=2, most=4)) == [[0, 1, 2, 3], [2, 3, 4, 5]]
