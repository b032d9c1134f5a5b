"""Makes the fuzzers' seeds from the project's own shaders: seeds.py GLSLANG SCORIA_COMPILE SOURCE_ROOT FOLDER

FOLDER/spirv gets each test shader, and each set of stages that share a name, once for each target. FOLDER/ir gets the
dumps of the short ones, and the passes' examples.
"""

import re
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

SETTINGS_WORD = 2
TARGETS = 3
LONGEST_DUMP = 6000


def compile_file(glslang: str, root: Path, source: Path) -> dict[str, list[list[int]]]:
    """The modules of a test's .glsl file, by the name that a pipeline's stages share."""
    with tempfile.NamedTemporaryFile("r") as header:
        subprocess.run([sys.executable, root / "tests/vulkan/library/glsl.py", glslang, source, header.name],
                       check=True)
        text = header.read()
    pipelines = defaultdict(list)
    for name, words in re.findall(r"gpu_shader (\w+)_[a-z]+ = .*?\[\]\)\{([\d,]+)\}", text):
        pipelines[f"{source.parent.name}-{source.stem}-{name}"].append([int(word) for word in words.split(",")])
    return pipelines


def pack(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def write_pipeline(folder: Path, name: str, words: list[int]) -> None:
    for target in range(TARGETS):
        words[SETTINGS_WORD] = target << 1 | len(words) & 1
        (folder / f"{name}-{target}").write_bytes(pack(words))


def write_dump(compiler: str, path: Path, words: list[int]) -> None:
    passes = ["none", "preprocess,link"][len(words) & 1]
    dump = subprocess.run([compiler, "--passes", passes, "-"], input=pack(words), stdout=subprocess.PIPE, check=False)
    if 0 < len(dump.stdout) <= LONGEST_DUMP:
        path.write_bytes(dump.stdout)


def main(glslang: str, compiler: str, source_root: str, folder: str) -> None:
    root, spirv, ir = Path(source_root), Path(folder, "spirv"), Path(folder, "ir")
    spirv.mkdir(parents=True, exist_ok=True)
    ir.mkdir(exist_ok=True)
    for source in sorted(root.glob("tests/*/*.glsl")):
        for name, modules in compile_file(glslang, root, source).items():
            for index, words in enumerate(modules):
                write_pipeline(spirv, f"{name}-{index}", words)
                write_dump(compiler, ir / f"{name}-{index}", words)
            if len(modules) > 1:
                write_pipeline(spirv, name, sum(modules, []))
    for finding in root.glob("tests/fuzz/findings/*.spv"):  # what this fuzzer once crashed on
        (spirv / finding.name).write_bytes(finding.read_bytes())
    for case in root.glob("tests/*/cases/*.ir"):
        for index, text in enumerate(re.findall(r"^shader:.*?^end$", case.read_text(), re.MULTILINE | re.DOTALL)):
            (ir / f"{case.stem}-{index}").write_text(text + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
