"""Times glmark2 over Zink, FFmpeg's libplacebo filter and VkFFT on the CPU device and on its peers. Prints each time
and its ratio to the fastest peer's."""

import argparse
import json
import math
import re
import shutil
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import opengl
import vkfft
from main import PROGRAMS, prepare
from session import ROOT, Device, Failure, Session, find, require

GLMARK2_SCENES = ("build:use-vbo=true", "texture:texture-filter=mipmap", "shading:shading=phong",
                  "bump:bump-render=high-poly", "effect2d:kernel=0,1,0;1,-4,1;0,1,0;", "desktop:effect=blur",
                  "jellyfish", "shadow", "refract", "terrain", "loop:fragment-steps=5:fragment-uniform=true")
FILTERS = {"lanczos": "w=1280:h=720:upscaler=lanczos", "polar": "w=960:h=540:upscaler=ewa_lanczos",
           "deband": "w=640:h=360:deband=true"}
TRANSFORMS = ((1024, 256), (1000, 256), (65536, 4))  # the length, and how many at once
ROUGH_ERROR = 1e-3  # some peers have a rough sine
NEWER_LIBRARIES = ("libstdc++.so.6", "libgcc_s.so.1", "libdrm.so.2", "libxcb-dri3.so.0", "libxcb-present.so.0")
SECONDS = 0.7  # for each figure

Times = Iterator[tuple[str, float]]  # in milliseconds


def time_glmark2(session: Session) -> Times:
    """Each scene runs twice, and the first run compiles its shaders."""
    opengl.use_zink(session)
    scenes = [f"--benchmark={scene}:{length}" for scene in GLMARK2_SCENES
              for length in ("nframes=2", f"duration={SECONDS}")]
    log = session.run(["glmark2", "--off-screen", "--size", "800x600", *scenes], session.device)
    find("GL_RENDERER: *(zink)", log)
    times = re.findall(r"FrameTime: (\S+) ms", log)
    require(len(times) == len(scenes), "some scenes did not run")
    for scene, milliseconds in zip(GLMARK2_SCENES, times[1::2]):
        yield scene.split(":")[0], float(milliseconds)


def filter_frames(session: Session, options: str, count: int) -> float:
    """One frame is uploaded again and again, so that making it costs nothing."""
    source = "testsrc2=s=640x360,format=yuv420p,loop=loop=-1:size=1"
    start = time.monotonic()
    session.run(["ffmpeg", "-nostdin", "-init_hw_device", "vulkan", "-f", "lavfi", "-i", source,
                 "-frames:v", str(count), "-vf", f"hwupload,libplacebo={options}:format=yuv420p,hwdownload,"
                 "format=yuv420p", "-f", "null", "-"], session.device)
    return time.monotonic() - start


def time_libplacebo(session: Session) -> Times:
    """The difference between a short and a long run leaves out the start."""
    for name, options in FILTERS.items():
        few, many = 2, 14
        short = min(filter_frames(session, options, few) for _ in range(2))
        long = filter_frames(session, options, many)
        require(long > short, "the machine is too busy for a measurement")
        yield name, 1000 * (long - short) / (many - few)


def time_vkfft(session: Session) -> Times:
    for length, batch in TRANSFORMS:
        log = vkfft.transform(session, length, ROUGH_ERROR, str(batch), str(SECONDS))
        yield f"{batch} of length {length}", float(find(r"milliseconds: (\S+)", log))


TIMERS: dict[str, Callable[[Session], Times]] = {"glmark2": time_glmark2, "ffmpeg": time_libplacebo,
                                                 "vkfft": time_vkfft}


def measure(program: str, device: Device) -> dict[str, float]:
    folder = ROOT / "build-apps" / f"speed-{program}-{device.name.replace(' ', '')}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    session = Session(device, folder, 0, 0)
    times: dict[str, float] = {}
    try:
        with session.cleanup:
            times.update(TIMERS[program](session))
    except (Failure, OSError) as failure:
        print(f"{program} fails on {device.name}: {failure}; see {folder}", file=sys.stderr)
    return times


def compare(program: str, devices: list[Device]) -> list[float]:
    """Returns the ratios, or none if Scoria or all of its peers failed."""
    own, *peers = (measure(program, device) for device in devices)
    ratios = []
    for case, milliseconds in own.items():
        best = min((peer[case] for peer in peers if case in peer), default=math.nan)
        ratios.append(best / milliseconds)
        cells = "".join(f"{times[case]:>10.2f}" if case in times else f"{'fails':>10}" for times in (own, *peers))
        print(f"{program + ' ' + case:<28}{cells}{ratios[-1]:>9.2f}x", flush=True)
    return [ratio for ratio in ratios if not math.isnan(ratio)]


def peer_device(name: str, manifest: Path) -> Device:
    """A driver from conda needs the newer libraries that lie beside it, and a program would load the system's first."""
    folder = Path(json.loads(manifest.read_text())["ICD"]["library_path"]).parent
    libraries = [folder / library for library in NEWER_LIBRARIES if folder.is_absolute()]
    preloaded = ":".join(str(library) for library in libraries if library.exists())
    return Device(name, manifest.resolve(), ["env", f"LD_PRELOAD={preloaded}"] if preloaded else [])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench-apps", description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", type=str.lower, help=", ".join(TIMERS))
    parser.add_argument("--peer", type=Path, action="append", required=True, metavar="MANIFEST", help="may repeat")
    parser.add_argument("--build", type=Path, metavar="FOLDER", help="use this build as it is")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in TIMERS:
            parser.error(f"unknown program '{name}': choose from {', '.join(TIMERS)}")
    for manifest in arguments.peer:
        if not manifest.is_file():
            parser.error(f"there is no manifest {manifest}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the programs are stopped too
    programs = arguments.programs or list(TIMERS)
    prepare([PROGRAMS[name] for name in programs], build=not arguments.build)
    build = (arguments.build or ROOT / "build-release").resolve()
    devices = [Device("Scoria", build / "icd/scoria_cpu_icd.x86_64.json")]
    for number, manifest in enumerate(arguments.peer, 1):
        devices.append(peer_device(f"peer {number}", manifest))
        print(f"peer {number}: {manifest}")
    print(f"{'milliseconds':<28}{''.join(f'{device.name:>10}' for device in devices)}{'ratio':>10}", flush=True)
    results = {program: compare(program, devices) for program in programs}
    if not all(results.values()):
        return 1
    means = {program: statistics.geometric_mean(ratios) for program, ratios in results.items()}
    print("Geometric means:", ", ".join(f"{program} {mean:.2f}x" for program, mean in means.items()))
    print(f"Of the programs: {statistics.geometric_mean(means.values()):.2f}x; "
          f"the worst case: {min(min(ratios) for ratios in results.values()):.2f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
