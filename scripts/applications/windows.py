"""Demos that draw into a window: vkcube and vkd3d's."""

from pathlib import Path

from pictures import Picture, load, require_alike, screenshot, window
from session import LAVAPIPE, Device, Process, Session, eventually, find, require, require_scoria

CUBE_SIZE = (200, 200)
CUBE_SIZE_OPTIONS = ["--width", str(CUBE_SIZE[0]), "--height", str(CUBE_SIZE[1])]


def require_cube(picture: Picture, size: tuple[int, int] = CUBE_SIZE) -> Picture:
    """The cube turns, so this looks for its blue-green logo, centred on an even grey that fills the picture."""
    require((picture.width, picture.height) == size, "the picture does not fill the window")
    grey = picture.pixel(0, 0)
    require(len(set(grey)) == 1 and 0 < grey[0] < 255, "the background is not grey")
    require(picture.pixel(picture.width - 1, picture.height - 1) == grey, "the background is uneven")
    pixels = picture.pixels()
    cube = [index for index, color in enumerate(pixels) if color != grey]
    require(0.15 < len(cube) / len(pixels) < 0.6, "there is no cube")
    require(abs(sum(index % picture.width for index in cube) / len(cube) / picture.width - 0.5) < 0.05,
            "the cube is off centre")
    require(sum(blue > red + 20 for red, _, blue in pixels) > len(cube) / 20, "the cube has no texture")
    return picture


def top_window(session: Session) -> str:
    return find(r"window:(\d+)", session.run(["xdotool", "mousemove", "150", "150", "getmouselocation"]))


def vkcube(session: Session) -> str:
    session.open_display()
    cube = session.start(["vkcube", *CUBE_SIZE_OPTIONS], session.device)
    eventually(lambda: require_cube(window(session)))
    require_scoria("Selected GPU", cube.log())
    handle = top_window(session)
    for width, height in ((333, 301), (120, 130)):
        session.run(["xdotool", "windowsize", handle, str(width), str(height)])
        eventually(lambda: require_cube(window(session), (width, height)))
    return "a textured cube, at three window sizes"


def wayland_screenshot(session: Session) -> Picture:
    session.run(["weston-screenshooter"], XDG_PICTURES_DIR=str(session.folder))
    return load(session, max(session.folder.glob("wayland-screenshot*.png")), "-background", "black",
                "-alpha", "remove", "-trim")


def vkcube_wayland(session: Session) -> str:
    settings = session.folder / "weston.ini"
    settings.write_text("[shell]\nbackground-color=0xff000000\npanel-position=none\nstartup-animation=none\n")
    session.start(["weston", "--backend=headless-backend.so", "--use-pixman", "--debug", "--socket=scoria",
                   f"--config={settings}", "--width=320", "--height=240"])
    eventually(lambda: require(Path(session.environment["XDG_RUNTIME_DIR"], "scoria").exists(), "weston did not start"))
    session.environment["WAYLAND_DISPLAY"] = "scoria"
    cube = session.start(["vkcube-wayland", *CUBE_SIZE_OPTIONS], session.device)
    eventually(lambda: require_cube(wayland_screenshot(session)))
    require_scoria("Selected GPU", cube.log())
    return "a textured cube in weston's screenshot"


def start_vkd3d(session: Session, demo: str, device: Device) -> tuple[Process, Picture]:
    def colorful() -> Picture:
        picture = screenshot(session)
        require(len(set(picture.pixels())) > 16, f"{demo} shows nothing")
        return picture

    eventually(lambda: require(not any(screenshot(session).data), "the last window stays open"))
    return session.start([demo], device, VKD3D_DEBUG="trace"), eventually(colorful)


def vkd3d(session: Session) -> str:
    session.open_display()
    peer, expected = start_vkd3d(session, "vkd3d-triangle", LAVAPIPE)
    peer.stop()
    triangle, _ = start_vkd3d(session, "vkd3d-triangle", session.device)
    likeness = eventually(lambda: require_alike(screenshot(session).data, expected.data, 45))
    triangle.stop()
    require_scoria("Device name:", triangle.log())

    gears, picture = start_vkd3d(session, "vkd3d-gears", session.device)
    gears.stop()
    require_scoria("Device name:", gears.log())
    for channel, name in enumerate(("red", "green", "blue")):
        lit = sum(2 * color[channel] > sum(color) + 40 for color in picture.pixels())
        require(lit > 1000, f"there is no {name} gear")
    return f"three gears; the triangle against lavapipe's: {likeness}"
