"""FFmpeg's libplacebo filter and mpv."""

from pictures import load, require_alike, window
from session import Session, eventually, find, require_scoria


def ffmpeg(session: Session) -> str:
    source = ["-v", "verbose", "-f", "lavfi", "-i", "testsrc2=s=160x120,format=yuv420p", "-frames:v", "2"]
    placebo = "hwupload,libplacebo=w=320:h=240:upscaler=lanczos:format=yuv420p,hwdownload,format=yuv420p"
    log = session.run(["ffmpeg", "-init_hw_device", "vulkan", *source, "-vf", placebo, "actual.yuv"], session.device)
    require_scoria("Using device:", log)
    session.run(["ffmpeg", *source, "-vf", "scale=320:240:flags=lanczos", "expected.yuv"])
    actual, expected = ((session.folder / name).read_bytes() for name in ("actual.yuv", "expected.yuv"))
    return "against swscale: " + require_alike(actual, expected, 35)


def mpv(session: Session) -> str:
    session.open_display()
    expected = load(session, "rose:", "-resize", "320x240!")
    session.run(["convert", "picture.ppm", "still.png"])
    name = find(r"deviceName *= (.*)", session.run(["vulkaninfo", "--summary"], session.device))
    results = []
    for output in ("gpu", "gpu-next"):
        player = session.start(["mpv", "--no-config", "-v", f"--vo={output}", "--gpu-api=vulkan", "--osc=no",
                                "--gpu-context=x11vk", f"--vulkan-device={name}", "--geometry=+0+0",
                                "--image-display-duration=inf", "still.png"], session.device)
        likeness = eventually(lambda: require_alike(window(session).data, expected.data, 40))
        player.stop()
        require_scoria("Device Name:", player.log())
        results.append(f"{output}: {likeness}")
    return "the window against the file, " + ", ".join(results)
