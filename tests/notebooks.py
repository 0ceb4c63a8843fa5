"""Reading the book's notebooks: their kinds of cell, and the names that pass between cells."""

import ast
import importlib
import inspect
import pkgutil

import nbformat

from companion.book import live

LIVE_FIGURES = {
    name: function
    for entry in pkgutil.iter_modules(live.__path__)
    if not entry.name.startswith("_")
    for module in [importlib.import_module(f"{live.__name__}.{entry.name}")]
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}
SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def cells(path, kind=None):
    return [cell for cell in nbformat.read(path, 4).cells if kind in (None, cell.cell_type)]


def prose(path):
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def role(cell):
    """One of "visible", "folded" (its output shows), "check" and "solution"."""
    tags = cell.metadata.get("tags", [])
    roles = {"solution": "solution", "hide-cell": "check", "hide-input": "folded"}
    return next((name for tag, name in roles.items() if tag in tags), "visible")


def live_figure(cell):
    """The name of the live figure that a cell displays, if it displays one."""
    last = cell.source.rpartition("\n")[2].removesuffix("()")
    return last if cell.cell_type == "code" and last in LIVE_FIGURES else None


def names(node):
    """Yield ("read" or "bind", name) for the global names in some code, in the order of running."""
    if isinstance(node, SCOPES):
        inside = [event for child in ast.iter_child_nodes(node) for event in names(child)]
        local = {name for action, name in inside if action == "bind"}
        yield from (event for event in inside if event[1] not in local)
        if isinstance(node, ast.FunctionDef):
            yield "bind", node.name
    elif isinstance(node, ast.Name):
        yield "bind" if isinstance(node.ctx, ast.Store) else "read", node.id
    elif isinstance(node, ast.arg):
        yield "bind", node.arg
    elif isinstance(node, ast.alias):
        yield "bind", node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.AugAssign):
        yield from (("read", name) for part in (node.value, node.target) for _, name in names(part))
    elif isinstance(node, ast.Assign):
        yield from (event for part in (node.value, *node.targets) for event in names(part))
    else:
        yield from (event for child in ast.iter_child_nodes(node) for event in names(child))


def borrowed_names(path):
    """Yield (name, role of the cell that reads it, role of the cell that last bound it)."""
    bound_in = {}
    for cell in cells(path, "code"):
        for action, name in names(ast.parse(cell.source)):
            if action == "bind":
                bound_in[name] = cell
            elif bound_in.get(name, cell) is not cell:
                yield name, role(cell), role(bound_in[name])
