"""Live runs, and their partners on loopback: a real mosquitto, and a receiver of webhooks."""

import json
import os
import re
import signal
import socket
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from serving import wait_for

PREFIX = Path(os.environ["CONDA_PREFIX"])


def lines_of(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def events_in(path):
    """Those that have been written whole."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def write_pipeline(path, source, *processors):
    path.write_text(json.dumps({"source": source, "processors": processors}))
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class LiveRun:
    """A command that is ready for events once this returns."""

    def __init__(self, skimdex, name, *args):
        self.log, self.output = skimdex.folder / f"{name}.log", skimdex.folder / f"{name}.out"
        with self.log.open("w") as log, self.output.open("w") as output:
            self.process = skimdex.start(*args, "--format", "jsonl", stderr=log, stdout=output)
        wait_for(lambda: self.process.poll() is not None or re.search(r" at .*:\d+\n", self.log.read_text()))
        assert self.process.poll() is None, self.log.read_text()
        self.port = int(re.search(r" at .*:(\d+)\n", self.log.read_text())[1])

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def end(self, interrupt=False, status=0):
        """Returns what it has said."""
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=120)
        assert self.process.returncode == status, self.log.read_text()
        return self.log.read_text()


class Broker:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.settings, self.log = folder / "mosquitto.conf", folder / "mosquitto.log"
        self.settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\nlog_type all\n")
        self.clients = []
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([PREFIX / "sbin/mosquitto", "-c", self.settings], stderr=log)
        wait_for(lambda: " running" in self.log.read_text())

    def stop(self):
        for process in (*self.clients, self.process):
            process.terminate()
            process.wait()

    def add_private_listener(self, certificate, key, user, password):
        """Returns its port. It takes TLS and this password alone, and shares its topics with the plain one."""
        port, passwords = free_port(), self.folder / "passwords"
        subprocess.run([PREFIX / "bin/mosquitto_passwd", "-c", "-b", passwords, user, password], check=True)
        private = f"listener {port} 127.0.0.1\ncertfile {certificate}\nkeyfile {key}\npassword_file {passwords}\n"
        # Started as root, it would become a user who cannot read these files.
        self.settings.write_text(f"per_listener_settings true\nuser root\n{self.settings.read_text()}{private}")
        self.stop()
        self.start()
        return port

    def command(self, program, topic):
        return [PREFIX / "bin" / program, "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic]

    def publish(self, topic, message):
        subprocess.run([*self.command("mosquitto_pub", topic), "-s"], input=message, text=True, check=True)

    def wait_for_subscriber(self, topic):
        wait_for(lambda: f"\t{topic} (QoS" in self.log.read_text())

    def record(self, topic):
        """Returns a function that gives each topic and JSON message so far."""
        path = self.folder / f"received-{len(self.clients)}"
        with path.open("w") as output:
            command = [*self.command("mosquitto_sub", topic), "-F", '["%t",%p]']
            self.clients.append(subprocess.Popen(command, stdout=output))
        self.wait_for_subscriber(topic)
        return lambda: events_in(path)


class Webhook(ThreadingHTTPServer):
    """Answers with `status`, and keeps the path, the firing's id and the body of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.status, self.taken, self.refused = 200, [], []
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        request = (self.path, self.headers["Skimdex-Firing"], body)
        (self.server.taken if status == 200 else self.server.refused).append(request)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
