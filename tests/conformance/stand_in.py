#!/usr/bin/env python3
"""Speaks like deqp-vk, for a test of the runner. A case's last word says how it ends."""

import os
import sys
import time

CASES = [f"dEQP-VK.{name}" for name in """api.a.pass api.b.crash api.c.pass api.d.fail api.e.hang api.f.skip
    glsl.loops.x.pass glsl.loops.y.pass glsl.other.pass""".split()]
RESULTS = {"pass": "  Pass (Pass)", "fail": "  Fail (wrong\tpixel)", "skip": "  NotSupported (no)"}
options = dict(argument.split("=", 1) for argument in sys.argv[1:])

if "--deqp-runmode" in options:
    print(*(f"TEST: {case}" for case in CASES if case.startswith(options["--deqp-case"][:-1])), sep="\n")
    sys.exit()
with open(options["--deqp-caselist-file"]) as file:
    for case in file.read().split():
        print(f"\nTest case '{case}'..", flush=True)
        ending = case.rsplit(".", 1)[1]
        if ending == "crash":
            os._exit(9)
        if ending == "hang":
            time.sleep(60)
        print(RESULTS[ending], flush=True)
