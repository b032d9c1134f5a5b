"""Writes docs/features.md from what vulkaninfo says about each device: python3 scripts/features.py BUILD_FOLDER"""

import os
import re
import subprocess
import sys
from pathlib import Path

DEVICES = {"CPU": ("cpu", ""), "AMD": ("amd", "navi21"), "Intel": ("intel", "dg2")}
PAGE = Path(__file__).resolve().parents[1] / "docs/features.md"
INTRODUCTION = """# Extensions and features

What each device offers, grouped by the devices that offer it. The GPUs are the simulated ones.
`python3 scripts/features.py build-release` writes this page.
"""


def describe(build: Path, driver: str, chip: str) -> str:
    simulator = [str(build / "src/tools/scoria-sim/scoria-sim"), chip] if chip else []
    environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    environment["VK_DRIVER_FILES"] = str(build / f"icd/scoria_{driver}_icd.x86_64.json")
    return subprocess.run([*simulator, "vulkaninfo"], env=environment, check=True, text=True,
                          capture_output=True).stdout


def extensions(report: str) -> set[str]:
    return set(re.findall(r"^\t(VK_\w+) *: extension revision", report.partition("Device Extensions:")[2], re.M))


def features(report: str) -> set[str]:
    blocks = re.findall(r"^VkPhysicalDevice\w*Features\w*:\n[-=]+\n((?:\t.*\n)+)", report, re.M)
    return set(re.findall(r"(\w+) *= true", "".join(blocks)))


def section(title: str, offered: dict[str, set[str]]) -> str:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in sorted(set().union(*offered.values())):
        groups.setdefault(tuple(device for device in offered if name in offered[device]), []).append(name)
    text = f"\n## {title}\n"
    for devices in sorted(groups, key=lambda devices: (-len(devices), devices)):
        text += f"\n### {', '.join(devices)}\n\n" + "".join(f"- `{name}`\n" for name in groups[devices])
    return text


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    reports = {name: describe(Path(sys.argv[1]).resolve(), *device) for name, device in DEVICES.items()}
    PAGE.write_text(INTRODUCTION + section("Device extensions", {name: extensions(reports[name]) for name in reports})
                    + section("Features", {name: features(reports[name]) for name in reports}))


if __name__ == "__main__":
    main()
