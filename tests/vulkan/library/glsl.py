"""Compiles the shaders of a test into a C header: glsl.py GLSLANG INPUT OUTPUT

A line such as "[blur.comp]" starts a shader, which becomes `struct gpu_shader blur_comp`. The text before the first
such line, and a #version line, go in front of each.
"""

import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

STAGES = {
    "vert": "VERTEX_BIT",
    "tesc": "TESSELLATION_CONTROL_BIT",
    "tese": "TESSELLATION_EVALUATION_BIT",
    "geom": "GEOMETRY_BIT",
    "frag": "FRAGMENT_BIT",
    "comp": "COMPUTE_BIT",
    "task": "TASK_BIT_EXT",
    "mesh": "MESH_BIT_EXT",
}


def compile_shader(glslang: str, name: str, stage: str, text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, f"{name}.{stage}"), Path(folder, "shader.spv")
        source.write_text(text)
        result = subprocess.run([glslang, "--quiet", "--target-env", "vulkan1.2", source, "-o", binary], check=False)
        if result.returncode:
            sys.exit(f"[{name}.{stage}] does not compile")
        code = binary.read_bytes()
    words = ",".join(str(word) for word, in struct.iter_unpack("<I", code))
    return (f"static const struct gpu_shader {name}_{stage} = "
            f"{{VK_SHADER_STAGE_{STAGES[stage]}, (const uint32_t[]){{{words}}}, {len(code)}}};\n")


def main(glslang: str, source: str, header: str) -> None:
    common, *sections = re.split(r"^\[(\w+)\.(\w+)\]$", Path(source).read_text(), flags=re.MULTILINE)
    shaders = [compile_shader(glslang, name, stage, f"#version 460\n{common}{text}")
               for name, stage, text in zip(sections[::3], sections[1::3], sections[2::3])]
    Path(header).write_text('#pragma once\n#include "gpu.h"\n' + "".join(shaders))


if __name__ == "__main__":
    main(*sys.argv[1:])
