"""The messages of collector/replay/channel.h, for scripts that stand in for a child of clprof."""

import json
import socket
import struct
import subprocess


def send(stream, message):
    text = json.dumps(message).encode()
    stream.write(struct.pack("Q", len(text)) + text)
    stream.flush()


def receive(stream):
    head = stream.read(8)
    return json.loads(stream.read(*struct.unpack("Q", head))) if head else None


def to_parent():
    return socket.socket(fileno=3).makefile("rwb")


def start(program):
    """Gives the process and the stream to it."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = subprocess.Popen(["sh", "-c", 'exec "$0" 3<&0 </dev/null', program], stdin=theirs)
        return process, ours.makefile("rwb")
