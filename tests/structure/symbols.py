"""Checks what a driver library exports and what it needs. Prints TAP."""

import re
import subprocess
import sys

EXPORTS = {'vk_icdGetInstanceProcAddr', 'vk_icdGetPhysicalDeviceProcAddr', 'vk_icdNegotiateLoaderICDInterfaceVersion'}
# The C library, libdrm and the hashes. Never the loader itself, nor a window system, which has a module of its own.
ALLOWED_LIBRARY = re.compile(r'(ld-linux.*|lib(c|m|pthread|drm\w*|xxhash|md|\w+san))\.so.*')


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def main() -> None:
    library = sys.argv[1]
    exported = set(output('nm', '--dynamic', '--defined-only', '--format=just-symbols', library).split())
    needed = re.findall(r'NEEDED +(\S+)', output('objdump', '--private-headers', library))
    cases = {
        "exports the loader's symbols and no others": sorted(exported ^ EXPORTS),
        'needs only the allowed libraries': [name for name in needed if not ALLOWED_LIBRARY.fullmatch(name)],
    }
    print(f'1..{len(cases)}')
    for number, (name, faults) in enumerate(cases.items(), 1):
        print('not ok' if faults else 'ok', number, name, *faults)


if __name__ == '__main__':
    main()
