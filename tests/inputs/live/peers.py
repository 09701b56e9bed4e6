"""Programs that write to hixdr: a real Suricata, librdkafka's mock broker, and a stand-in for Zeek."""

import base64
import json
import shutil
import struct
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import yaml
from confluent_kafka import Consumer, Producer, TopicPartition
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.conftest import require
from tests.inputs.live.following import record


def replay(folder, output, count):
    """Have Suricata write an alert and a flow for each of `count` packets to this output, and to eve.json."""
    require(shutil.which("suricata"), "Suricata")
    capture = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
    for number in range(count):
        packet = struct.pack("!BBHIBBH8B", 0x45, 0, 32, 0, 64, 17, 0, 10, 0, 0, 5, 203, 0, 113, 9)
        packet += struct.pack("!4H", 20_000 + number, 4444, 12, 0) + b"evil"
        capture += struct.pack("<4I", 1772625600 + number // 100, 0, len(packet), len(packet)) + packet
    (folder / "traffic.pcap").write_bytes(capture)
    (folder / "a.rules").write_text('alert udp any any -> any any (msg:"Demo"; content:"evil"; priority:1; sid:1;)\n')
    outputs = [{"eve-log": {"enabled": True, "types": ["alert", "flow"]} | one} for one in (output, {})]
    outputs[1]["eve-log"]["filename"] = "eve.json"
    (folder / "suricata.yaml").write_text("%YAML 1.1\n---\n" + yaml.safe_dump({"outputs": outputs}))
    command = "suricata -c suricata.yaml -r traffic.pcap -S a.rules -l . -k none --runmode single"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True, timeout=120)
    return (folder / "eve.json").read_bytes().splitlines()


class Broker:
    def __init__(self):
        self.producer = Producer({"test.mock.num.brokers": 1, "log_level": 0, "enable.metrics.push": False})
        [broker] = self.producer.list_topics("eve", timeout=60).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def settings(self, **changes):
        return [{"brokers": self.address, "topic": "eve"} | changes]

    def send(self, numbers):
        for number in numbers:
            self.producer.produce("eve", record(number).rstrip(), partition=number % 4)
        assert self.producer.flush(60) == 0

    def acknowledged(self):
        with closing(Consumer({"bootstrap.servers": self.address, "group.id": "hixdr", "log_level": 0})) as consumer:
            offsets = consumer.committed([TopicPartition("eve", number) for number in range(4)], 60)
        return sum(max(one.offset, 0) for one in offsets)


def zeek_event(path, row, encode=True, name="Hixdr::log"):
    def tagged(kind, data):
        return {"@data-type": kind, "data": data}

    text = base64.b64encode(json.dumps(row).encode()).decode() if encode else json.dumps(row)
    call = [tagged("string", name), tagged("vector", [tagged("string", path), tagged("string", text)])]
    event = tagged("vector", [tagged("count", 1), tagged("count", 1), tagged("vector", call)])
    return json.dumps({"type": "data-message", "topic": "hixdr.logs"} | event).encode()


@contextmanager
def zeek_server(*scripts, ssl=None):
    """Each client in turn is sent one script's frames. All but the last are then hung up on."""
    waiting = list(scripts)

    def talk(client):
        with suppress(ConnectionClosed):
            server.visits.append((client.request.path, json.loads(client.recv()), client.request.headers))
            client.send(json.dumps({"type": "ack", "endpoint": "zeek", "version": "8.0.10"}))
            for frame in waiting.pop(0) if waiting else ():
                client.send(frame, text=True)
            if not waiting:
                client.recv()

    with serve(talk, "127.0.0.1", 0, ssl=ssl) as server:
        server.visits, server.url = [], f"{'wss' if ssl else 'ws'}://127.0.0.1:{server.socket.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
