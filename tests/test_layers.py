"""Imports point one way, as docs/architecture.md lists the folders."""

import ast

from tests.made_data import ROOT

PACKAGE = ROOT / 'interaug_plugin'
PLAIN = ['errors', 'geometry', 'formats', 'synthesis', 'visualization']
ORDER = [*PLAIN, 'host', 'registry', 'datasets', 'codecs', 'models', 'evaluation', 'engine', 'apis', 'cli']


def imported_by(path):
    """The top-level names: other packages, and our own folders after a dot."""
    folders = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split('.')[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (node.level == 0 or node.level > len(folders)):
            names = [node.module.split('.')[0]] if node.module else [alias.name for alias in node.names]
            yield from ('.' * bool(node.level) + name for name in names)


def test_no_folder_imports_a_later_one_and_the_plain_ones_need_no_openmmlab():
    wrong = []
    for path in set(PACKAGE.rglob('*.py')) - {PACKAGE / '__init__.py'}:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix('.py')
        barred = {
            *(f'.{later}' for later in ORDER[ORDER.index(layer) + 1 :]),
            *(('mmpose', 'mmengine', 'mmcv') if layer in PLAIN else ()),
        }
        wrong += [f'{path} imports {name}' for name in imported_by(path) if name in barred]
    assert wrong == []
