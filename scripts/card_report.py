#!/usr/bin/env python3
"""Runs on a real card the Vulkan tests that otherwise run on its simulator, and writes a report to send in.

It uses the build that scripts/test leaves. A test may hang the GPU, so save your work first."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import TextIO

ROOT = Path(__file__).resolve().parent.parent
TIMEOUT_S = 300
SKIPPED = 77


def record(report: TextIO, title: str, command: list[str], environment: dict[str, str]) -> bool:
    """The title is on disk before the command starts, so a report that a hang cut short ends with the cause."""
    print(f"\n== {title}", file=report, flush=True)
    os.fsync(report.fileno())
    try:
        status = subprocess.run(command, env=os.environ | environment, stdout=report, stderr=report,
                                timeout=TIMEOUT_S, check=False).returncode
        verdict = {0: "ok", SKIPPED: "skipped"}.get(status, f"failed with status {status}")
    except (OSError, subprocess.TimeoutExpired) as error:
        verdict = f"failed: {error}"
    print(f"{title}: {verdict}", file=report, flush=True)
    print(f"{title}: {verdict}", flush=True)
    return verdict in ("ok", "skipped")


def without_simulator(command: list[str]) -> list[str]:
    if Path(command[0]).name == "scoria-sim":
        return command[2:]
    if "--wrap" in command:
        place = command.index("--wrap")
        return command[:place] + command[place + 2:]
    return command


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["amd", "intel"])
    parser.add_argument("--build", type=Path, default=ROOT / "build-test")
    parser.add_argument("--output", type=Path, default=Path("card-report.txt"))
    arguments = parser.parse_args()
    listing = arguments.build / "meson-info/intro-tests.json"
    if not listing.exists():
        parser.error(f"{arguments.build} is not a build with tests; run scripts/test first")
    manifest = str(arguments.build.resolve() / f"icd/scoria_{arguments.device}_icd.x86_64.json")
    tests = [test for test in json.loads(listing.read_text()) if manifest in [*test["env"].values(), *test["cmd"]]]

    with arguments.output.open("a") as report:
        os.chdir(arguments.build)
        record(report, "commit", ["git", "-C", str(ROOT), "describe", "--always", "--dirty"], {})
        record(report, "kernel", ["uname", "-srm"], {})
        if not record(report, "device", ["vulkaninfo", "--summary"],
                      {"VK_DRIVER_FILES": manifest, "SCORIA_DEBUG": "startup"}):
            print(f"Scoria found no card that it supports; {arguments.output} has the details")
            return 1
        passed = sum(record(report, test["name"], without_simulator(test["cmd"]), test["env"]) for test in tests)
    print(f"{passed} of {len(tests)} passed or were skipped; the report is {arguments.output}")
    return int(passed < len(tests) or not tests)


if __name__ == "__main__":
    sys.exit(main())
