"""Checks that includes point one way between the layers. Prints one TAP case for each layer."""

import re
import sys
from pathlib import Path

COMPILER = ('util/', 'compiler/', 'scoria/compiler.h', 'scoria/target.h', 'scoria/offline.h')
API = (*COMPILER, 'vulkan/', 'scoria/backend.h')
ALLOWED = {
    'src/util': ('util/',),
    'src/compiler': COMPILER,
    'include/scoria': API,
    'src/vulkan': API,
    'src/cpu': (*API, 'cpu/'),
    'src/drm': (*API, 'drm/'),
    'src/amd': (*API, 'drm/', 'amd/'),
    'src/intel': (*API, 'drm/', 'intel/'),
    'icd': API,
    # The simulator is a witness, so it shares no code with the drivers, only the hardware's tables.
    'src/sim': ('util/', 'sim/', 'amd/hw/', 'intel/hw/'),
    'src/amd/hw': ('util/', 'amd/hw/'),
    'src/intel/hw': ('util/', 'intel/hw/'),
}


def faults_in(root: Path, layer: str) -> list[str]:
    sources = sorted((root / layer).rglob('*.[ch]'))
    if not sources:
        return [f'{layer} has no sources']
    return [f'{source.relative_to(root)} includes {name}'
            for source in sources
            for name in re.findall(r'^\s*#\s*include\s+"([^"]+)"', source.read_text(), re.MULTILINE)
            if '..' in name or not name.startswith(ALLOWED[layer])]


def main() -> None:
    print(f'1..{len(ALLOWED)}')
    for number, layer in enumerate(ALLOWED, 1):
        faults = faults_in(Path(sys.argv[1]), layer)
        print('not ok' if faults else 'ok', number, layer)
        for fault in faults:
            print(fault, file=sys.stderr)


if __name__ == '__main__':
    main()
