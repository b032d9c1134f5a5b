"""Screenshots and image files, through ImageMagick."""

import math
from dataclasses import dataclass
from pathlib import Path

from session import Session, require

Color = tuple[int, ...]


@dataclass
class Picture:
    width: int
    height: int
    data: bytes  # rows of red, green and blue

    def pixel(self, x: int, y: int) -> Color:
        start = 3 * (y * self.width + x)
        return tuple(self.data[start:start + 3])

    def pixels(self) -> list[Color]:
        return list(zip(self.data[0::3], self.data[1::3], self.data[2::3]))


def load(session: Session, source: str | Path, *operations: str) -> Picture:
    file = session.folder / "picture.ppm"
    session.run(["convert", source, *operations, "-strip", "-depth", "8", file])
    _, size, _, data = file.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return Picture(width, height, data)


def screenshot(session: Session) -> Picture:
    return load(session, "x:root")


def window(session: Session) -> Picture:
    """The one window, whose edges must differ from the black screen around it."""
    return load(session, "x:root", "-bordercolor", "black", "-border", "1", "-trim")


def require_alike(actual: bytes, expected: bytes, least_psnr: float) -> str:
    require(len(actual) == len(expected), "the pictures differ in size")
    require(len(set(expected)) > 16, "the reference picture is blank")
    error = sum((a - b) ** 2 for a, b in zip(actual, expected)) / len(expected)
    psnr = 10 * math.log10(255 ** 2 / error) if error else math.inf
    require(psnr >= least_psnr, f"the PSNR is {psnr:.1f} dB, under {least_psnr}")
    return f"PSNR {psnr:.1f} dB" if error else "no difference"
