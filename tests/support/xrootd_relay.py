"""Runs in namespaces of its own: starts xrootd there, and relays to it from the listening socket that is stdin."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def copy(source, target):
    with suppress(OSError):
        while piece := source.recv(1 << 16):
            target.sendall(piece)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(door):
    while True:
        outside = door.accept()[0]
        inside = socket.create_connection(door.getsockname())
        for ends in ((outside, inside), (inside, outside)):
            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=copy, args=ends, daemon=True).start()


folder, tools = Path(sys.argv[1]), sys.argv[2]
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
command = [folder / "tools/bin/xrootd", "-I", "v4", "-c", folder / "config"]
(folder / "tools").mkdir(exist_ok=True)
if os.geteuid() == 0:
    # xrootd refuses to run as root, so it runs as nobody, who must be able to read it and the files.
    subprocess.run(["chown", "-R", "nobody:nogroup", folder], check=True)
    command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
subprocess.run(["mount", "--bind", "--read-only", tools, folder / "tools"], check=True)
threading.Thread(target=relay, args=(socket.socket(fileno=0),), daemon=True).start()
sys.exit(subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, env={"PATH": "/usr/bin:/bin"}).returncode)
