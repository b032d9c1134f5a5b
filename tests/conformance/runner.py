#!/usr/bin/env python3
"""Tests scripts/cts on a stand-in for the suite."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.results = self.folder / "results.tsv"

    def cts(self, *arguments: str) -> tuple[int, str]:
        done = subprocess.run([HERE / "../../scripts/cts", "--deqp", HERE / "stand_in.py", "--icd", __file__,
                               "--timeout", "1", "--results", self.results, *arguments], text=True, check=False,
                              env=os.environ | {"XDG_CACHE_HOME": str(self.folder)}, capture_output=True)
        return done.returncode, " ".join((done.stdout + done.stderr).replace("|", "").split())

    def test_goes_on_after_a_crash_and_a_hang(self) -> None:
        status, output = self.cts("api", "GLSL")
        self.assertEqual(status, 1)
        self.assertIn("api 2 1 2 1 glsl 3 0 0 0 total 5 1 2 1", output)
        self.assertIn("dEQP-VK.api.e.hang: crashed: timed out", output)
        self.assertIn("dEQP-VK.api.d.fail\tfailed\twrong pixel\n", self.results.read_text())

    def test_resumes_after_a_line_that_was_cut_short(self) -> None:
        self.results.write_text("dEQP-VK.glsl.loops.x.pass\tnot supported\tkept\ndEQP-VK.glsl.loo")
        status, output = self.cts("dEQP-VK.glsl.loops")
        self.assertEqual(status, 0)
        self.assertIn("total 1 0 0 1", output)
        self.assertEqual(self.results.read_text().splitlines()[1:], ["dEQP-VK.glsl.loops.y.pass\tpassed\tPass"])

    def test_a_seed_fixes_the_sample(self) -> None:
        self.assertIn("2 cases, 2 to run", self.cts("glsl", "--sample", "2", "--seed", "5")[1])
        self.assertIn("2 cases, 0 to run", self.cts("glsl", "--sample", "2", "--seed", "5")[1])

    def test_names_a_pattern_that_matches_nothing(self) -> None:
        status, output = self.cts("nothing")
        self.assertEqual(status, 2)
        self.assertIn("no case matches", output)


if __name__ == "__main__":
    unittest.main()
