"""Writes the search of each algebraic rule as a C string: list_rules.py RULES OUTPUT"""

import runpy
import sys
from pathlib import Path

rules = runpy.run_path(sys.argv[1])["RULES"]
Path(sys.argv[2]).write_text("".join(f'"{rule[0].replace(" ", "")}",\n' for rule in rules), encoding="utf-8")
