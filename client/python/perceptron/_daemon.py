"""The private daemon, which comes with the package."""

import subprocess
import sys
from pathlib import Path

from .errors import Unavailable

PROGRAM = Path(__file__).with_name("perceptrond.exe" if sys.platform == "win32" else "perceptrond")


class Daemon:
    """It ends when its standard input closes, which happens however this process ends."""

    def __init__(self) -> None:
        # In a session of its own, it does not get the terminal's Ctrl-C.
        self.process = subprocess.Popen(
            [PROGRAM, "--private"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, cwd="/"
        )
        assert self.process.stdout
        with self.process.stdout as said:
            self.address = said.readline().decode().strip()
        if not self.address:
            self.release()
            raise Unavailable(f"{PROGRAM} did not start; it ended with status {self.process.wait()}")

    def release(self) -> None:
        """Closes this process's hold on the daemon, which ends once no process has one."""
        assert self.process.stdin
        self.process.stdin.close()

    def stop(self) -> None:
        self.release()
        self.process.terminate()
        self.process.wait()
