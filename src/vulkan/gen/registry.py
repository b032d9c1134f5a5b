"""Reads the part of vk.xml that the driver serves: Vulkan 1.0 to 1.3 and a list of extensions."""

import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from pathlib import Path

CORE_VERSIONS = ['1.0', '1.1', '1.2', '1.3']


@dataclass(frozen=True)
class Variable:
    """A struct member or a parameter."""
    type: str
    name: str
    declaration: str


@dataclass
class Struct:
    name: str
    structure_type: str
    extends: list[str]
    members: list[Variable]


@dataclass
class Extension:
    name: str
    is_instance: bool
    is_promoted: bool
    spec_version: str


@dataclass
class Command:
    name: str
    implementation: str  # an alias is served by the command that it stands for
    result: str
    parameters: list[Variable]
    core_version: str = ''
    extensions: list[Extension] = field(default_factory=list)


def for_vulkan(element: ET.Element) -> bool:
    """Newer registries also describe Vulkan SC."""
    return 'vulkan' in element.get('api', 'vulkan').split(',')


def read_variable(element: ET.Element) -> Variable:
    for comment in element.findall('comment'):
        element.remove(comment)
    declaration = ' '.join(''.join(element.itertext()).split())
    return Variable(element.findtext('type', ''), element.findtext('name', ''), declaration)


class Registry:
    def __init__(self, path: Path, extension_names: list[str]) -> None:
        self.root = ET.parse(path).getroot()
        self.extensions: list[Extension] = []
        self.commands: dict[str, Command] = {}
        self.structs: dict[str, Struct] = {}
        self._types = self._index('types/type', 'name')
        self._commands = self._index('commands/command', 'proto/name')

        for feature in self.root.findall('feature'):
            if for_vulkan(feature) and feature.attrib['number'] in CORE_VERSIONS:
                for command in self._require(feature):
                    command.core_version = feature.attrib['number']
        promoted_to = ['VK_VERSION_' + version.replace('.', '_') for version in CORE_VERSIONS]
        for element in self.root.findall('extensions/extension'):
            is_promoted = element.get('promotedto') in promoted_to
            if is_promoted or element.attrib['name'] in extension_names:
                self._add_extension(element, is_promoted)
        self.extensions.sort(key=lambda extension: extension.name)

    def enum_values(self, enum: str) -> list[str]:
        """The names of an enum's values, without aliases."""
        values = self.root.findall(f'enums[@name="{enum}"]/enum')
        for parent in self.root.findall('feature') + self.root.findall('extensions/extension'):
            supported = parent.get('supported', 'vulkan').split(',')
            if for_vulkan(parent) and 'vulkan' in supported and not parent.get('provisional'):
                values += parent.findall(f'require/enum[@extends="{enum}"]')
        return list(dict.fromkeys(value.attrib['name'] for value in values
                                  if for_vulkan(value) and not value.get('alias')))

    def _index(self, path: str, name_path: str) -> dict[str, ET.Element]:
        return {str(element.get('name') or element.findtext(name_path)): element
                for element in self.root.findall(path) if for_vulkan(element)}

    def _add_extension(self, element: ET.Element, is_promoted: bool) -> None:
        names = [enum.attrib['name'] for enum in element.findall('require/enum') if not enum.get('alias')]
        spec_version = next(name for name in names if name.endswith('_SPEC_VERSION'))
        extension = Extension(element.attrib['name'], element.get('type') == 'instance', is_promoted, spec_version)
        self.extensions.append(extension)
        for command in self._require(element):
            command.extensions.append(extension)

    def _require(self, parent: ET.Element) -> list[Command]:
        blocks = [block for block in parent.findall('require') if for_vulkan(block)]
        for block in blocks:
            for element in block.findall('type'):
                if element.attrib['name'].startswith('Vk'):
                    self._add_struct(element.attrib['name'])
        names = dict.fromkeys(element.attrib['name'] for block in blocks for element in block.findall('command'))
        return [self._add_command(name) for name in names]

    def _add_command(self, name: str) -> Command:
        if name not in self.commands:
            target = self._commands[name].get('alias', name)
            element = self._commands[target]
            parameters = [read_variable(parameter) for parameter in element.findall('param') if for_vulkan(parameter)]
            # What Vulkan 1.4 took in has a vendor suffix in older registries only, so implementations have none.
            implementation = 'vk_' + re.sub(r'(KHR|EXT)$', '', target[2:])
            self.commands[name] = Command(name, implementation, element.findtext('proto/type', ''), parameters)
        return self.commands[name]

    def _add_struct(self, name: str) -> None:
        element = self._types[name]
        while element.get('alias'):
            element = self._types[element.attrib['alias']]
        if element.get('category') != 'struct' or element.attrib['name'] in self.structs:
            return
        members = [member for member in element.findall('member') if for_vulkan(member)]
        variables = [read_variable(member) for member in members]
        self.structs[element.attrib['name']] = Struct(
            element.attrib['name'], members[0].get('values', ''), element.get('structextends', '').split(','),
            [variable for variable in variables if variable.name not in ('sType', 'pNext')])
