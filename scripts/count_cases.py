"""Counts the cases in Meson's test log: each cmocka or TAP case, or the whole program if it names none."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path

PATTERNS = {
    'passed': re.compile(r'^\[ +OK \] |^ok \d+(?!.*# SKIP)', re.MULTILINE | re.IGNORECASE),
    'failed': re.compile(r'^\[  FAILED  \] .+$|^not ok \d+', re.MULTILINE),
    'skipped': re.compile(r'^\[  SKIPPED \] .+$|^ok \d+.*# SKIP', re.MULTILINE | re.IGNORECASE),
}


def count_program(result: str, output: str) -> Counter[str]:
    # cmocka lists failed and skipped cases again after each group, but only on stderr.
    counts = Counter({outcome: len(pattern.findall(output)) for outcome, pattern in PATTERNS.items()})
    if result not in ('OK', 'SKIP'):
        counts['failed'] = max(counts['failed'], 1)
    elif not counts.total():
        counts['passed' if result == 'OK' else 'skipped'] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('log', type=Path)
    parser.add_argument('--other-failures', type=int, default=0)
    arguments = parser.parse_args()
    counts = Counter(failed=arguments.other_failures)
    programs = [json.loads(line) for line in arguments.log.read_text().splitlines()] if arguments.log.exists() else []
    for program in programs:
        counts += count_program(program['result'], program.get('stdout', ''))
    if not programs:
        counts['failed'] += 1
    if counts['skipped']:
        print(f'{counts["skipped"]} skipped')
    print(f'{counts["passed"]} passed, {counts["failed"]} failed')
    return int(counts['failed'] > 0)


if __name__ == '__main__':
    sys.exit(main())
