"""Chooses the cases to run, from the lists that deqp-vk prints."""

import fnmatch
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

PACKAGE = "dEQP-VK."

# All of the suite but video, ray tracing, sparse and protected memory, the fuzzer's shaders, and extensions that no
# device offers.
GROUPS = """api binding_model clipping compute conditional_rendering depth descriptor_indexing draw dynamic_rendering
    dynamic_state fragment_operations geometry glsl image imageless_framebuffer info memory memory_model mesh_shader
    multiview pipeline query_pool rasterization reconvergence renderpass renderpass2 robustness spirv_assembly ssbo
    subgroups synchronization synchronization2 tessellation texture transform_feedback ubo wsi ycbcr""".split()


class ListError(Exception):
    pass


def group_of(case: str) -> str:
    return case.split(".")[1]


def full_pattern(pattern: str) -> str:
    pattern = pattern.strip()
    return PACKAGE + (pattern[len(PACKAGE):] if pattern.lower().startswith(PACKAGE.lower()) else pattern)


def matcher(patterns: list[str]) -> re.Pattern[str]:
    """A pattern names cases, or groups of them, with * and ? as in a shell."""
    forms = [fnmatch.translate(full_pattern(p) + ending) for p in patterns for ending in ("", ".*")]
    return re.compile("|".join(forms) or "(?!)", re.IGNORECASE)


def list_group(deqp: Path, group: str, environment: dict[str, str]) -> list[str]:
    """Listing a large group takes minutes, so the lists of each build are kept."""
    status = deqp.stat()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    kept = cache / "scoria-cts" / f"{status.st_size}-{status.st_mtime_ns}" / f"{group}.txt"
    if not kept.exists():
        done = subprocess.run([deqp, "--deqp-runmode=stdout-caselist", f"--deqp-case={PACKAGE}{group}.*",
                               "--deqp-log-filename=/dev/null"],
                              cwd=deqp.parent, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ListError(f"{deqp} could not list the group {group}: {(done.stderr or done.stdout).strip()[-300:]}")
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=kept.parent, delete=False) as file:
            file.writelines(line[6:] + "\n" for line in done.stdout.splitlines() if line.startswith("TEST: "))
        os.replace(file.name, kept)
    return kept.read_text().splitlines()


def wanted_groups(patterns: list[str]) -> list[str]:
    heads = [group_of(full_pattern(pattern)).lower() for pattern in patterns]
    return [group for group in GROUPS if not heads or any(fnmatch.fnmatch(group, head) for head in heads)]


def choose(cases: list[str], patterns: list[str], sample: int | None, seed: int) -> list[str]:
    """Takes one group's cases, and keeps their order."""
    if patterns:
        cases = list(filter(matcher(patterns).match, cases))
    if sample is None or len(cases) <= sample:
        return cases
    picked = random.Random(f"{seed} {group_of(cases[0])}").sample(range(len(cases)), sample)
    return [cases[index] for index in sorted(picked)]
