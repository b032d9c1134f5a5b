"""Runs the programs of one check: on a device, with a display of their own, and with their logs kept."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 600
PATIENCE = 60  # seconds for a picture or a file to appear
SCREEN = (640, 480)

Command = Sequence[str | Path]
Result = TypeVar("Result")


class Failure(Exception):
    pass


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def find(pattern: str, log: str) -> str:
    match = re.search(pattern, log, re.MULTILINE)
    if not match:
        raise Failure(f"the log has no '{pattern}'")
    return match[1]


def require_scoria(label: str, log: str) -> None:
    """Several programs fall back silently, so the line with which one announces its device must name Scoria."""
    find(f"{label}.*(Scoria)", log)


def eventually(attempt: Callable[[], Result]) -> Result:
    """Repeats an attempt until it stops failing."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(Failure):
            return attempt()
        time.sleep(0.2)
    return attempt()


@dataclass
class Device:
    name: str
    manifest: Path
    wrapper: list[str] = field(default_factory=list)  # the command that runs its programs, such as a simulator
    is_gpu: bool = False


LAVAPIPE = Device("lavapipe", Path("/usr/share/vulkan/icd.d/lvp_icd.x86_64.json"))


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log_file: Path

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def finish(self, seconds: float = TIME_LIMIT) -> int:
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(seconds)
        return self.stop()

    def stop(self) -> int:
        for request in (signal.SIGTERM, signal.SIGKILL):
            if self.child.poll() is None:
                os.killpg(self.child.pid, request)
                with suppress(subprocess.TimeoutExpired):
                    self.child.wait(5)
        return self.child.wait()


class Session:
    def __init__(self, device: Device, folder: Path, sample: int, seed: int) -> None:
        self.device, self.folder, self.sample, self.seed = device, folder, sample, seed
        self.cleanup = ExitStack()
        self.started = 0
        self.environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
        self.environment |= {"LC_ALL": "C", "XDG_CACHE_HOME": str(folder), "MESA_SHADER_CACHE_DISABLE": "true",
                             "XDG_RUNTIME_DIR": self.cleanup.enter_context(tempfile.TemporaryDirectory())}

    def start(self, command: Command, device: Device | None = None, **variables: str) -> Process:
        """Starts a program that sees only `device`, or no Vulkan device at all."""
        self.started += 1
        log_file = self.folder / f"{self.started}-{Path(command[0]).name}.log"
        drivers = str(device.manifest) if device else os.devnull
        environment = self.environment | variables | {"VK_DRIVER_FILES": drivers, "VK_ICD_FILENAMES": drivers}
        with log_file.open("wb") as log:
            child = subprocess.Popen([*(device.wrapper if device else []), *command], env=environment,
                                     cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                     start_new_session=True)
        process = Process(child, log_file)
        self.cleanup.callback(process.stop)
        return process

    def run(self, command: Command, device: Device | None = None, **variables: str) -> str:
        process = self.start(command, device, **variables)
        status = process.finish()
        require(status == 0, f"{Path(command[0]).name} ended with status {status}")
        return process.log()

    def open_display(self, size: tuple[int, int] = SCREEN) -> None:
        server = self.start(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0",
                             f"{size[0]}x{size[1]}x24"])
        self.environment["DISPLAY"] = ":" + eventually(lambda: find(r"^(\d+)\n", server.log()))
