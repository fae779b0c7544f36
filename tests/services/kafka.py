"""librdkafka's test cluster: one broker that speaks Kafka's wire protocol, with consumer groups.

It is a process of its own, driven by lines on its standard input. It keeps 5 MB a partition, in
memory, and cannot create topics over the wire.
"""

import asyncio
import ctypes
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.metadata import files

_FETCH, _SYNC_GROUP = 1, 14


class Kafka:
    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._child = subprocess.Popen([sys.executable, __file__], **pipes)
        self.address = self._child.stdout.readline().strip()
        return self

    def __exit__(self, *_):
        self._child.kill()
        self._child.communicate()

    def add_topics(self, prefix, partitions=4):
        self._tell("topic", f"{prefix}.posts", partitions)
        self._tell("topic", f"{prefix}.dead-letters", 1)

    def go_down(self):
        self._tell("down")

    def come_up(self):
        self._tell("up")

    def expire(self, topic, partition, before_offset):
        self._tell("expire", topic, partition, before_offset)

    def advertise(self, port):
        self._tell("advertise", port)

    def _tell(self, *words):
        print(*words, file=self._child.stdin, flush=True)
        assert self._child.stdout.readline().strip() == "done"


def _serve_front(address):
    """Passes requests on, and makes up for two ways in which the test cluster is not Kafka.

    It refuses a follower's SyncGroup that comes after the leader's, so the leader's is held back.
    It sleeps through a fetch's whole wait although messages arrive, so that wait is cut to 100 ms.
    """

    async def pipe(reader, writer, is_request):
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                size = await reader.readexactly(4)
                frame = await reader.readexactly(int.from_bytes(size))
                kind = int.from_bytes(frame[:2]) if is_request else None
                if kind == _SYNC_GROUP and b".posts" in frame:
                    await asyncio.sleep(1)
                if kind == _FETCH and int.from_bytes(frame[2:4]) < 12:
                    wait = 14 + int.from_bytes(frame[8:10])  # past the header and the replica's id
                    frame = frame[:wait] + (100).to_bytes(4) + frame[wait + 4 :]
                writer.write(size + frame)
        writer.close()

    async def connect(reader, writer):
        with suppress(OSError):
            back_reader, back_writer = await asyncio.open_connection(*address.split(":"))
            await asyncio.gather(pipe(reader, back_writer, True), pipe(back_reader, writer, False))
        writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


def _serve():
    library = next(
        f
        for f in files("confluent-kafka")
        if {".so", ".dylib"} & set(f.suffixes) and f.name.startswith("librdkafka")
    )
    rd = ctypes.CDLL(str(library.locate()))
    rd.rd_kafka_conf_new.restype = rd.rd_kafka_new.restype = ctypes.c_void_p
    rd.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
    rd.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    errors = ctypes.create_string_buffer(512), ctypes.c_size_t(512)
    settings = ctypes.c_void_p(rd.rd_kafka_conf_new())
    rd.rd_kafka_conf_set(settings, b"log_level", b"0", *errors)
    client = ctypes.c_void_p(rd.rd_kafka_new(0, settings, *errors))
    cluster = ctypes.c_void_p(rd.rd_kafka_mock_cluster_new(client, 1))
    rd.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, 500)
    front = _serve_front(rd.rd_kafka_mock_cluster_bootstraps(cluster).decode())
    rd.rd_kafka_mock_broker_set_host_port(cluster, 1, b"127.0.0.1", front)
    print(f"127.0.0.1:{front}", flush=True)

    for line in sys.stdin:
        match line.encode().split():
            case [b"topic", name, partitions]:
                rd.rd_kafka_mock_topic_create(cluster, name, int(partitions), 1)
            case [b"down"]:
                rd.rd_kafka_mock_broker_set_down(cluster, 1)
            case [b"up"]:
                rd.rd_kafka_mock_broker_set_up(cluster, 1)
            case [b"expire", name, partition, offset]:
                before = ctypes.c_int64(int(offset))
                rd.rd_kafka_mock_partition_delete_records(cluster, name, int(partition), before)
            case [b"advertise", port]:
                rd.rd_kafka_mock_broker_set_host_port(cluster, 1, b"127.0.0.1", int(port))
        print("done", flush=True)


if __name__ == "__main__":
    _serve()
