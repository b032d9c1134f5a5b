"""WebGL in Chromium, through ANGLE."""

import os
from pathlib import Path

from session import Session, find, require, require_scoria

VULKAN = ["--use-gl=angle", "--use-angle=vulkan", "--ignore-gpu-blocklist", "--enable-gpu"]
OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
           "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


def webgl(session: Session) -> str:
    session.open_display()
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    page = Path(__file__).with_name("webgl.html").as_uri()
    log = session.run(["chromium", "--headless", *VULKAN, *OFFLINE, *as_root,
                       f"--user-data-dir={session.folder / 'profile'}", "--dump-dom", page], session.device)
    for context in ("webgl", "webgl2"):
        require_scoria(f"^{context} renderer:", log)
        result = find(f"^{context} result: (.*)", log)
        require(result == "right", f"{context}: {result}")
    return "the pixels of WebGL 1 and 2 are right"
