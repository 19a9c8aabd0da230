"""The tests run against the installed package. $PERCEPTRON is the CLI."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from perceptron._daemon import PROGRAM

ROOT = Path(__file__).resolve().parents[3]


class Daemon:
    def __init__(self, folder, *flags):
        self.log, self.flags, self.address = folder / "daemon.log", flags, "127.0.0.1:0"
        self.store = folder / "store.db"
        self.start()

    def start(self):
        command = [PROGRAM, "--listen", self.address, "--store", self.store, "--lease", "100ms", *self.flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.address = re.search(r"address=(\S+)", self.process.stderr.readline())[1]
        with self.log.open("a") as log:
            self.copier = subprocess.Popen(["cat"], stdin=self.process.stderr, stdout=log)
        self.process.stderr.close()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.copier.wait()

    def restart(self):
        self.kill()
        self.start()


@pytest.fixture
def start_daemon(tmp_path):
    started = []
    yield lambda *flags: started.append(Daemon(tmp_path, *flags)) or started[-1]
    for daemon in started:
        daemon.kill()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the CLI in a new folder, and returns what it prints."""
    monkeypatch.chdir(tmp_path)
    program = os.environ.get("PERCEPTRON", ROOT / "bin/perceptron")
    return lambda line: subprocess.check_output([program, *line.split()], text=True)


@pytest.fixture
def noisy():
    """Rows that no hyperplane separates."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(500, 6))
    return X, np.where(X @ rng.normal(size=6) + rng.normal(size=500) > 0, 1, -1)
