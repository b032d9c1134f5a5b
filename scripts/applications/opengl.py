"""OpenGL programs, through Mesa's Zink."""

import ast
import gzip
import random
import re
from pathlib import Path
from xml.etree import ElementTree

from session import LAVAPIPE, Device, Session, find, require, require_scoria

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
PIGLIT_SECONDS = 30
ZINK_ON_CPU = {"GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
ZINK_ON_GPU = {"MESA_LOADER_DRIVER_OVERRIDE": "zink"}


def use_zink(session: Session) -> None:
    session.open_display((1024, 768))
    session.environment |= ZINK_ON_GPU if session.device.is_gpu else ZINK_ON_CPU


def versions(session: Session) -> str:
    use_zink(session)
    log = session.run(["glxinfo", "-B"], session.device)
    require_scoria("OpenGL renderer string:", log)
    offered = (find(r"Max core profile version: (\S+)", log), find(r"Max GLES\[23\] profile version: (\S+)", log))
    summary = "OpenGL {} and OpenGL ES {}".format(*offered)
    require(offered == ("4.6", "3.2"), f"Zink offers only {summary}")
    return summary


def glmark2(session: Session) -> str:
    use_zink(session)
    log = session.run(["glmark2", "--validate"], session.device)
    require_scoria("GL_RENDERER:", log)
    right, wrong = log.count("Validation: Success"), log.count("Validation: Failure")
    require(right and not wrong, f"{wrong} scenes are wrong and {right} are right")
    return f"{right} scenes validate"


def locate(argument: str) -> str:
    files = (PIGLIT / argument, PIGLIT / "tests" / argument)
    return next((str(file) for file in files if "/" in argument and file.is_file()), argument)


def piglit_tests(profile: str) -> list[list[str]]:
    """The commands of the tests that check a result. Those that probe for crashes or leaks are not taken."""
    commands = []
    with gzip.open(PIGLIT / f"tests/{profile}.xml.gz") as file:
        for test in ElementTree.parse(file).iterfind("Test"):
            options = {option.get("name"): option.get("value", "") for option in test}
            if "command" in options and not re.search("security|fuzz|crash|leak", test.get("name", "")):
                program, *arguments = ast.literal_eval(options["command"])
                arguments = [locate(word) for word in arguments]
                offscreen = ["-fbo"] if options.get("run_concurrent") == "True" else []
                commands.append([str(PIGLIT / "bin" / program), *arguments, "-auto", *offscreen])
    return [command for command in commands if Path(command[0]).exists()]


def piglit_result(session: Session, command: list[str], device: Device) -> str:
    test = session.start(command, device, PIGLIT_SOURCE_DIR=str(PIGLIT), PIGLIT_PLATFORM="mixed_glx_egl")
    test.finish(PIGLIT_SECONDS)
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', test.log(), re.MULTILINE)
    result: str = results[-1] if results else "crash"
    if result in ("pass", "skip"):
        test.log_file.unlink()
    else:
        with (session.folder / "failures.txt").open("a") as failures:
            print(device.name, result, test.log_file.name, *command, file=failures)
    return result


def piglit(session: Session) -> str:
    """Half of the sample is API tests and half shader tests. Lavapipe runs those that do not pass."""
    use_zink(session)
    require_scoria("OpenGL renderer string:", session.run(["glxinfo", "-B"], session.device))
    commands = []
    for profile, count in (("quick_gl", (session.sample + 1) // 2), ("shader", session.sample // 2)):
        tests = piglit_tests(profile)
        commands += random.Random(session.seed).sample(tests, min(count, len(tests)))
    results = [piglit_result(session, command, session.device) for command in commands]
    worse = [(result, command) for command, result in zip(commands, results)
             if result != "pass" and piglit_result(session, command, LAVAPIPE) == "pass"]
    (session.folder / "worse.txt").write_text("".join(f"{result} {' '.join(command)}\n" for result, command in worse))
    lacking = sum(result == "skip" for result, _ in worse)
    summary = (f"{results.count('pass')} of {len(results)} pass; lavapipe passes {len(worse) - lacking} that fail, "
               f"and {lacking} of the {results.count('skip')} that need a missing feature")
    require("pass" in results and len(worse) == lacking, summary)
    return summary
