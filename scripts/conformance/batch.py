"""Runs cases in one deqp-vk process after another, until each has a result."""

import re
import subprocess
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PASSED, FAILED, CRASHED, UNSUPPORTED = "passed", "failed", "crashed", "not supported"
STATUSES = {"Pass": PASSED, "QualityWarning": PASSED, "CompatibilityWarning": PASSED, "Waiver": PASSED,
            "NotSupported": UNSUPPORTED, "Fail": FAILED, "InternalError": FAILED, "ResourceError": FAILED}
START = re.compile(r"Test case '(.+)'\.\.$")
RESULT = re.compile(rf"  ({'|'.join(STATUSES)}) \((.*)")

# Before its first case, deqp-vk builds the tree of the whole group.
START_UP_SECONDS = 600


class StartError(Exception):
    pass


@dataclass
class Result:
    case: str
    status: str
    detail: str


@dataclass
class Runner:
    command: list[str]
    folder: Path
    environment: dict[str, str]
    timeout: float
    report: Callable[[Result], None]
    stopped: bool = False
    processes: set["subprocess.Popen[str]"] = field(default_factory=set)

    def run(self, cases: list[str]) -> None:
        while cases and not self.stopped:
            cases = self.run_process(cases)

    def stop(self) -> None:
        self.stopped = True
        for process in list(self.processes):
            process.kill()

    def run_process(self, cases: list[str]) -> list[str]:
        """Returns the cases that are left."""
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
            print(*cases, sep="\n", file=file, flush=True)
            options = [f"--deqp-caselist-file={file.name}", "--deqp-log-filename=/dev/null",
                       "--deqp-log-images=disable", "--deqp-log-shader-sources=disable", "--deqp-shadercache=disable"]
            with subprocess.Popen(self.command + options, cwd=self.folder, env=self.environment, text=True,
                                  errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT) as process:
                self.processes.add(process)
                done, last_words = self.follow(process)
                self.processes.discard(process)
        if not done and not self.stopped:
            raise StartError(f"deqp-vk did not start {cases[0]}: {last_words}")
        return [case for case in cases if case not in done]

    def follow(self, process: "subprocess.Popen[str]") -> tuple[set[str], str]:
        """Reports each result. Returns the cases that have one, and the last thing that the process said."""
        assert process.stdout
        done: set[str] = set()
        case, said, late = "", "", threading.Event()

        def give_up() -> None:
            late.set()
            process.kill()

        def start_timer(seconds: float) -> threading.Timer:
            timer = threading.Timer(seconds, give_up)
            timer.daemon = True
            timer.start()
            return timer

        timer = start_timer(START_UP_SECONDS)
        for line in process.stdout:
            if started := START.match(line):
                case, said = started[1], ""
                timer.cancel()
                timer = start_timer(self.timeout)
            elif case and (result := RESULT.match(line)):
                self.report(Result(case, STATUSES[result[1]], f"{result[2].removesuffix(')')} {said}".strip()))
                done.add(case)
                case = ""
                if "VK_ERROR_DEVICE_LOST" in line:  # the cases that follow would share the device
                    process.kill()
                    break
            elif line.strip():
                said = line.strip()
        timer.cancel()
        status = process.wait()
        if case and not self.stopped:
            self.report(Result(case, CRASHED, "timed out" if late.is_set() else f"exit status {status}: {said}"))
            done.add(case)
        return done, said
