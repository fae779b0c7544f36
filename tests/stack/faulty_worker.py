"""Runs the command line with one fault: faulty_worker.py FAULT worker ..."""

import os
import signal
import sys

from aiokafka.consumer.group_coordinator import GroupCoordinator

from rejoinder.errors import OutageError
from rejoinder.store.posts import Posts
from rejoinder.store.queue import Queue
from rejoinder_cli.app import main
from rejoinder_stream.kafka import worker
from rejoinder_stream.kafka.batches import BatchHandler

fault = sys.argv.pop(1)
handle, add, settle = BatchHandler.handle, Posts.add, Queue.settle
failed = set()


def die_after(step):
    def dying(*arguments):
        step(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    return dying


def fail_each_batch_once(handler, batch):
    if (batch[0].partition, batch[0].offset) not in failed:
        failed.add((batch[0].partition, batch[0].offset))
        raise OutageError(f"A batch of {len(batch)} failed on purpose.")
    handle(handler, batch)


def crash(*_):
    raise ZeroDivisionError


match fault:
    case "killed before it commits posts":
        Posts.add = die_after(add)
    case "killed before it commits tags":
        Queue.settle = die_after(settle)
    case "killed after its commit":
        BatchHandler.handle = die_after(handle)
    case "each batch fails once":
        BatchHandler.handle = fail_each_batch_once
    case "a bug":
        BatchHandler.handle = crash
    case "never joins":
        worker.JOIN_SECONDS = 2
        GroupCoordinator._do_rejoin_group = crash
main()
