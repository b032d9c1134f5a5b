"""Tools that capture a frame of vkcube and replay it."""

import math
from pathlib import Path

from pictures import load, require_alike, screenshot, window
from session import Session, eventually, find, require, require_scoria
from windows import CUBE_SIZE, CUBE_SIZE_OPTIONS, require_cube


def only_file(session: Session, pattern: str) -> Path:
    files = sorted(session.folder.glob(pattern))
    require(files, f"no {pattern} was written")
    return files[0]


def gfxreconstruct(session: Session) -> str:
    """The space bar stops the cube, so the window shows what the capture's last frame holds."""
    session.open_display()
    cube = session.start(["vkcube", *CUBE_SIZE_OPTIONS], session.device, GFXRECON_CAPTURE_FILE="cube.gfxr",
                         GFXRECON_CAPTURE_FILE_FLUSH="true", VK_INSTANCE_LAYERS="VK_LAYER_LUNARG_gfxreconstruct")
    eventually(lambda: require_cube(window(session)))
    session.run(["xdotool", "mousemove", "150", "150", "key", "space", "sleep", "1"])
    captured = require_cube(window(session))
    cube.stop()

    file = only_file(session, "cube*.gfxr")
    summary = session.run(["gfxrecon-info", file])
    require_scoria("Device name:", summary)
    last = find(r"Total frames: (\d+)", summary)
    session.run(["gfxrecon-replay", "--screenshots", last, file], session.device)
    replayed = load(session, only_file(session, "screenshot*.bmp"), "-alpha", "off")
    return "the replay against the window: " + require_alike(replayed.data, captured.data, math.inf)


def renderdoc(session: Session) -> str:
    session.open_display()
    cube = session.start(["renderdoccmd", "capture", "-w", "-c", session.folder / "cube", "/usr/bin/vkcube",
                          *CUBE_SIZE_OPTIONS], session.device)
    eventually(lambda: require(any(screenshot(session).data), "vkcube shows nothing"))

    def press_capture_key() -> Path:
        session.run("xdotool mousemove 150 150 keydown F12 sleep 0.3 keyup F12 sleep 1".split())
        return only_file(session, "cube*.rdc")

    file = eventually(press_capture_key)
    eventually(lambda: session.run(["renderdoccmd", "thumb", "-o", "captured.png", file]))
    cube.stop()
    require_scoria("Selected GPU", cube.log())
    captured = require_cube(load(session, "captured.png"))
    session.start(["renderdoccmd", "replay", "-w", str(CUBE_SIZE[0]), "-h", str(CUBE_SIZE[1]), file], session.device)
    return "the replay against the captured frame: " + eventually(
        lambda: require_alike(window(session).data, captured.data, math.inf))
