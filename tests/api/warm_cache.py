"""Runs a test again with the disk cache that its first run left: warm_cache.py COMMAND...

The second process has other addresses, so it fails if any got into a stored program.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class WarmCache(unittest.TestCase):
    def run_test(self, **variables: str) -> bytes:
        """Returns what is then in the cache."""
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder), "SCORIA_CACHE_SIZE": "64M",
                                    "MESA_SHADER_CACHE_DISABLE": "false"}
        subprocess.run(sys.argv[1:], env=environment | variables, check=True, stdout=subprocess.DEVNULL)
        return (self.folder / "scoria/shaders.1").read_bytes()

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_second_run_compiles_nothing_unless_it_dumps(self) -> None:
        stored = self.run_test()
        self.assertTrue(stored)
        self.assertTrue(self.run_test() == stored)

        dumps = self.folder / "dumps"
        dumps.mkdir()
        self.assertTrue(self.run_test(SCORIA_DEBUG="stats", SCORIA_DUMP_DIR=str(dumps)) == stored)
        self.assertTrue(list(dumps.iterdir()))

        if "scoria_cpu" in os.environ["VK_DRIVER_FILES"] and "avx512vl" in Path("/proc/cpuinfo").read_text():
            self.assertGreater(len(self.run_test(SCORIA_CPU_ISA="avx2")), len(stored))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
