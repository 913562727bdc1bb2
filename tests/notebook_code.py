"""What a notebook defines, so that its measures can be tested as the package's are."""

import ast
import sys
from functools import cache
from types import ModuleType

import nbformat

from compound_drift.base.places import HOME


def is_definition(node):
    if isinstance(node, ast.Assign):
        names = [each.id for target in node.targets for each in ast.walk(target) if isinstance(each, ast.Name)]
        return bool(names) and all(name.isupper() for name in names)
    return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


@cache
def definitions(name):
    """A module with a notebook's imports, constants, functions and classes, and its parameters' defaults."""
    module = sys.modules[f"notebook {name}"] = ModuleType(f"notebook {name}")
    for cell in nbformat.read(HOME / "notebooks" / f"{name}.ipynb", 4).cells:
        if cell.cell_type == "code":
            tree, is_parameters = ast.parse(cell.source), "parameters" in cell.metadata.get("tags", ())
            tree.body = [node for node in tree.body if is_parameters or is_definition(node)]
            exec(compile(tree, name, "exec"), vars(module))
    return module
