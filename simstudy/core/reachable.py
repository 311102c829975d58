"""The part of a module's source that one function depends on.

With it, editing one method in a file leaves the stored draws of the others alone.
"""

import ast
import symtable
from collections.abc import Iterator, Mapping

_DYNAMIC = {"globals", "eval", "exec", "__name__"}  # through these, any name may be reached


def imports_of(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def reachable_source(sources: Mapping[str, str], module: str, function: str) -> list[object]:
    """The statements behind `function`, without comments, then the neighbours that they import.

    A definition, import or plain assignment counts if one of its names is reached. Any other
    statement may change anything, so it always counts.
    """
    statements = list(_statements(ast.parse(sources[module])))
    defined = {item.name for item in statements if isinstance(item, ast.FunctionDef | ast.ClassDef)}
    waiting = {i: _binds(item, defined | sources.keys()) for i, item in enumerate(statements)}
    names = {function}
    while due := [
        i for i, bound in waiting.items() if not bound or names & bound or names & _DYNAMIC
    ]:
        for i in due:
            del waiting[i]
            names |= _names(statements[i])
    kept = [item for i, item in enumerate(statements) if i not in waiting]
    neighbours: dict[str, ast.Module] = {}
    imported = [name for item in kept for name in imports_of(item)]
    while imported:
        if (name := imported.pop()) in sources and name not in neighbours:
            neighbours[name] = ast.parse(sources[name])
            imported += imports_of(neighbours[name])
    trees = [*kept, *(neighbours[name] for name in sorted(neighbours))]
    return [function, *map(_plain, trees)]


def _plain(node: object) -> object:
    """Without docstrings or empty fields, and so, unlike `ast.dump`, alike in every Python."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = {k: _plain(v) for k, v in ast.iter_fields(node) if v is not None and v != []}
        return type(node).__name__, fields
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    """Those that run on import, with one name to each import."""
    for item in tree.body:
        if isinstance(item, ast.Import):
            yield from (ast.Import([alias]) for alias in item.names)
        elif isinstance(item, ast.ImportFrom):
            yield from (ast.ImportFrom(item.module, [alias], item.level) for alias in item.names)
        elif isinstance(item, ast.If) and ast.unparse(item.test) == "__name__ == '__main__'":
            yield from item.orelse
        elif not _is_docstring(item):
            yield item


def _binds(item: ast.stmt, local: set[str]) -> set[str]:
    """The names that a statement binds, or none if it may do more than that."""
    if isinstance(item, ast.FunctionDef | ast.ClassDef):
        # The module's own decorator may enter the function in a registry.
        registers = any(_names(decorator) & local for decorator in item.decorator_list)
        return set() if registers else {item.name}
    if isinstance(item, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in item.names} - {"*"}
    if isinstance(item, ast.Assign | ast.AnnAssign):
        targets = item.targets if isinstance(item, ast.Assign) else [item.target]
        parts = [part for target in targets for part in ast.walk(target)]
        if not any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
            return {part.id for part in parts if isinstance(part, ast.Name)} - {"_"}
    return set()


def _names(node: ast.AST) -> set[str]:
    """The module-level names that it may use. A function's own variables are not among them."""
    tables, found = [symtable.symtable(ast.unparse(node), "<plug-in>", "exec")], set()
    for table in tables:
        tables += table.get_children()
        # The body of a class may read a global that it also assigns.
        in_function = isinstance(table, symtable.Function)
        found |= {s.get_name() for s in table.get_symbols() if s.is_global() or not in_function}
    return found
