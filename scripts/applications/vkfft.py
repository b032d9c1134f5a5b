"""VkFFT, which is a header: fft.cpp is the program around it."""

from pathlib import Path

from session import Session, find, require, require_scoria

# Powers of two in one and two passes, and mixed radices. For the prime 509, VkFFT 1.2.26 binds a null buffer.
LENGTHS = (16, 1024, 32768, 1001, 360)
LIBRARIES = """vulkan glslang glslang-default-resource-limits MachineIndependent OSDependent OGLCompiler GenericCodeGen
               SPIRV SPIRV-Tools-opt SPIRV-Tools"""


def transforms(session: Session) -> str:
    session.run(["g++", "-o", "fft", Path(__file__).with_name("fft.cpp"), "-Wl,--start-group",
                 *(f"-l{name}" for name in LIBRARIES.split()), "-Wl,--end-group"])
    worst = 0.0
    for length in LENGTHS:
        log = session.run([session.folder / "fft", str(length)], session.device)
        require_scoria("device:", log)
        error = float(find(r"error: (\S+)", log))
        require(error < 1e-5, f"length {length} has a relative error of {error}")
        worst = max(worst, error)
    return f"{len(LENGTHS)} lengths within {worst:.1e} of a plain DFT"
