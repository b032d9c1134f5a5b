"""VkFFT, which is a header: fft.cpp is the program around it."""

from pathlib import Path

from session import ROOT, Session, find, require, require_scoria

# Powers of two in one and two passes, mixed radices, and a prime.
LENGTHS = (16, 1024, 32768, 1001, 360, 509)
LIBRARIES = """vulkan glslang glslang-default-resource-limits MachineIndependent OSDependent OGLCompiler GenericCodeGen
               SPIRV SPIRV-Tools-opt SPIRV-Tools"""


def transform(session: Session, length: int, tolerance: float, *timing: str) -> str:
    """Checks the result and returns the log. The header is large, so the program is compiled only once."""
    source, program = Path(__file__).with_name("fft.cpp"), ROOT / "build-apps/fft"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        session.run(["g++", "-o", program, source, "-Wl,--start-group",
                     *(f"-l{name}" for name in LIBRARIES.split()), "-Wl,--end-group"])
    log = session.run([program, str(length), *timing], session.device)
    require(error_in(log) < tolerance, f"length {length} has a relative error of {error_in(log)}")
    return log


def error_in(log: str) -> float:
    return float(find(r"error: (\S+)", log))


def transforms(session: Session) -> str:
    logs = [transform(session, length, 1e-5) for length in LENGTHS]
    for log in logs:
        require_scoria("device:", log)
    return f"{len(LENGTHS)} lengths within {max(map(error_in, logs)):.1e} of a plain DFT"
