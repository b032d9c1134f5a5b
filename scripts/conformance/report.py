"""Keeps the results of a run in a file, shows its progress, and sums it up."""

import re
import sys
import threading
from collections import Counter
from pathlib import Path

from batch import CRASHED, FAILED, PASSED, UNSUPPORTED, Result
from cases import group_of, matcher

COLUMNS = [PASSED, FAILED, CRASHED, UNSUPPORTED]
BAR_WIDTH = 30
MAX_LISTED = 30


def print_row(name: str, cells: list[str]) -> None:
    """In Markdown, and aligned for a terminal."""
    print(f"| {name:22} |", *(f"{cell:>{len(column)}} |" for cell, column in zip(cells, COLUMNS)))


class Results:
    """One line a case: its name, status and detail, with tabs between them."""

    def __init__(self, path: Path, cases: list[str]) -> None:
        self.total = len(cases)
        self.results: dict[str, Result] = {}
        self.lock = threading.Lock()
        wanted = set(cases)
        text = path.read_text() if path.exists() else ""
        whole_lines = text[:text.rfind("\n") + 1]
        for line in whole_lines.split("\n")[:-1]:
            case, status, detail = line.split("\t", 2)
            if case in wanted:
                self.results[case] = Result(case, status, detail)
        self.bad = sum(result.status in (FAILED, CRASHED) for result in self.results.values())
        path.parent.mkdir(parents=True, exist_ok=True)
        self.file = path.open("a")
        self.file.truncate(len(whole_lines.encode()))

    def add(self, result: Result) -> None:
        result.detail = re.sub(r"[\x00-\x1f\x7f]", " ", result.detail)
        with self.lock:
            self.results[result.case] = result
            self.bad += result.status in (FAILED, CRASHED)
            print(result.case, result.status, result.detail, sep="\t", file=self.file, flush=True)
            if sys.stderr.isatty():
                bar = "#" * (BAR_WIDTH * len(self.results) // self.total)
                print(f"\r[{bar:{BAR_WIDTH}}] {len(self.results)}/{self.total}, {self.bad} failed or crashed",
                      end="\n" if len(self.results) == self.total else "", file=sys.stderr)

    def print_table(self) -> None:
        counts = Counter((group_of(result.case), result.status) for result in self.results.values())
        counts.update(("total", result.status) for result in self.results.values())
        print_row("group", COLUMNS)
        print_row("---", ["---:"] * len(COLUMNS))
        for group in [*sorted({group_of(case) for case in self.results}), "total"]:
            print_row(group, [str(counts[group, column]) for column in COLUMNS])

    def compare(self, expectations: Path) -> bool:
        """Prints what differs from the expected failures. Returns whether nothing else failed."""
        lines = expectations.read_text().splitlines() if expectations.exists() else []
        expected = matcher([pattern for line in lines if (pattern := line.partition("#")[0].strip())])
        results = sorted(self.results.values(), key=lambda result: result.case)
        unexpected = [r for r in results if r.status == CRASHED or (r.status == FAILED and not expected.match(r.case))]
        mended = [r for r in results if r.status == PASSED and expected.match(r.case)]
        for title, listed in ("Expected to fail, but passed", mended), ("Unexpected", unexpected):
            if listed:
                print(f"\n{title}: {len(listed)}")
            for result in listed[:MAX_LISTED]:
                print(f"  {result.case}: {result.status}: {result.detail}")
        return not unexpected
