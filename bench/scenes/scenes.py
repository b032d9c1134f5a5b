#!/usr/bin/env python3
"""Runs scene files on a Vulkan driver and on peers; compares the results and the times."""

import argparse
import array
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

UNSUPPORTED = 77
TIMEOUT_S = 300
# The driver under test starts with an empty disk cache. The peers are spared the cost of filling one.
NO_DISK_CACHE = ["env", "MESA_SHADER_CACHE_DISABLE=true"]
SIZES = {
    "full": "",
    "small": "width=160 height=90 x=4 y=2 draws=8 grid=12 instances=3",
    "tiny": "width=16 height=16 x=1 y=1 draws=1 grid=1 instances=1",
}
PRELUDE = """#version 460
layout(binding = 0) readonly buffer Input { float src[]; };
layout(binding = 1) buffer Output { uint dst[]; };
layout(binding = 2) uniform sampler2D tex;
layout(push_constant) uniform Push { uint draw; };
"""


@dataclass
class Result:
    data: bytes
    cold_ms: float
    frame_ms: float
    peak_mib: float


def compile_scene(path: Path, work: Path) -> dict[str, str]:
    """Returns the runner's settings, with each stage compiled to a file in `work`."""
    header, *sections = re.split(r"^\[(\w+)\]\n", path.read_text(), flags=re.MULTILINE)
    settings = dict(re.findall(r"(\w+)=(\S+)", re.sub(r"#.*", "", header)))
    for stage, source in zip(sections[::2], sections[1::2]):
        settings[stage] = str(work / f"{path.stem}.{stage}.spv")
        subprocess.run(
            ["glslangValidator", "--quiet", "--target-env", "vulkan1.2", "--stdin", "-S", stage, "-o", settings[stage]],
            input=PRELUDE + source, text=True, check=True,
        )
    return settings


def run(command: list[str], icd: str, settings: dict[str, str], work: Path) -> Result | str:
    """Returns the result, or the reason why there is none."""
    out = work / "result"
    environment = os.environ | {"VK_DRIVER_FILES": icd, "XDG_CACHE_HOME": tempfile.mkdtemp(dir=work)}
    try:
        done = subprocess.run([*command, f"out={out}", *(f"{k}={v}" for k, v in settings.items())],
                              env=environment, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    except subprocess.TimeoutExpired:
        return "timeout"
    if done.returncode == UNSUPPORTED:
        return "unsupported"
    if done.returncode:
        return f"exit {done.returncode}: {done.stderr.strip()[-400:]}"
    return Result(out.read_bytes(), *map(float, done.stdout.split()[-3:]))


def matches(ours: bytes, theirs: bytes, settings: dict[str, str]) -> bool:
    if ours == theirs:
        return True
    if "comp" not in settings:
        wrong = sum(abs(a - b) > 6 for a, b in zip(ours, theirs))
        drawn = sum(b > 6 for b in theirs)  # Caps the allowance, so that a blank image never matches a sparse one.
        return wrong <= min(len(ours) * float(settings.get("wrong", 0.002)), drawn / 5)
    if settings.get("float"):
        pairs = zip(array.array("f", ours), array.array("f", theirs))
        return all(abs(a - b) <= 2e-3 * max(1, abs(b)) for a, b in pairs if a != b)
    return False


def verdict(ours: Result | str, peers: list[Result], settings: dict[str, str]) -> str:
    if isinstance(ours, str):
        return ours
    if "crc" in settings:
        crc = f"{zlib.crc32(ours.data):08x}"
        return "ok" if crc == settings["crc"] else f"wrong result, crc {crc}"
    if not peers:
        return "no peer to compare with"
    return "ok" if any(matches(ours.data, peer.data, settings) for peer in peers) else "wrong result"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", type=Path)
    parser.add_argument("--runner", required=True, help="the scene-runner program")
    parser.add_argument("--icd", required=True, help="manifest of the driver under test")
    parser.add_argument("--peer", action="append", default=[], help="manifest of a peer; may repeat")
    parser.add_argument("--wrap", default="", help="command that starts the driver under test, such as a simulator")
    parser.add_argument("--wrap-peers", default="", help="likewise for the peers")
    parser.add_argument("--ms", type=int, default=0, help="time each scene for this long; 0 only checks the result")
    parser.add_argument("--size", choices=SIZES, default="full", help="scales down the scenes that have no crc")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override a scene setting")
    parser.add_argument("--png", type=Path, help="folder for the images of the driver under test")
    args = parser.parse_args()

    passed, unsupported, speedups, cold_speedups = 0, 0, [], []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for scene in args.scenes:
            settings = compile_scene(scene, work) | {"ms": str(args.ms)}
            scale = [] if "crc" in settings else SIZES[args.size].split()
            settings |= dict(s.split("=", 1) for s in scale + args.set)
            picture = {"png": str(args.png / f"{scene.stem}.png")} if args.png else {}
            ours = run([*shlex.split(args.wrap), args.runner], args.icd, settings | picture, work)
            peer_command = [*NO_DISK_CACHE, *shlex.split(args.wrap_peers), args.runner]
            results = [run(peer_command, peer, settings, work) for peer in args.peer]
            peers = [result for result in results if isinstance(result, Result)]
            line = verdict(ours, peers, settings)
            passed += line == "ok"
            unsupported += line == "unsupported"
            if isinstance(ours, Result) and peers and args.ms:
                frame, cold = min(p.frame_ms for p in peers), min(p.cold_ms for p in peers)
                speedups.append(frame / ours.frame_ms)
                cold_speedups.append(cold / ours.cold_ms)
                line += (f"  frame {ours.frame_ms:8.2f} ms, best peer {frame:8.2f} ({speedups[-1]:.2f}x)"
                         f"  cold {ours.cold_ms:8.2f} ms, best peer {cold:8.2f} ({cold_speedups[-1]:.2f}x)"
                         f"  peak {ours.peak_mib:4.0f} MiB, best peer {min(p.peak_mib for p in peers):4.0f}")
            print(f"{scene.stem:24}{line}", flush=True)
    summary = f"{passed} of {len(args.scenes)} right"
    if speedups:
        summary += (f"; frame geomean {statistics.geometric_mean(speedups):.2f}x, worst {min(speedups):.2f}x"
                    f"; cold geomean {statistics.geometric_mean(cold_speedups):.2f}x")
    print(summary)
    if unsupported == len(args.scenes):
        return UNSUPPORTED
    return int(passed < len(args.scenes))


if __name__ == "__main__":
    sys.exit(main())
