"""Peers' processes, which are stopped between requests so that their idle threads never spin."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

# Makes glibc keep freed memory, as the allocators that PyTorch recommends do. Without it, every
# step faults its large arrays in again.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


class PeerError(Exception):
    """A peer could not run a network."""


class Worker:
    def __init__(self, peer: str, environment: dict[str, str]) -> None:
        self.peer = peer
        self.command = [sys.executable, str(Path(__file__).with_name("peer.py")), peer]
        self.environment = os.environ | environment
        self.process: subprocess.Popen[str] | None = None

    def ask(self, method: str, **arguments: object) -> Any:  # noqa: ANN401
        # A process group takes in the peer's own children, such as compilers.
        self.process = process = self.process or subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self.environment,
            preexec_fn=os.setpgrp,
        )
        assert process.stdin and process.stdout
        os.killpg(process.pid, signal.SIGCONT)
        print(json.dumps([method, arguments]), file=process.stdin, flush=True)
        line = process.stdout.readline()
        if not line:
            self.close()
            raise PeerError(f"{self.peer} ended without an answer")
        os.killpg(process.pid, signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        answer = json.loads(line)
        if "error" in answer:
            raise PeerError(f"{self.peer}: {answer['error']}")
        return answer["value"]

    def close(self) -> None:
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None
