"""What a Python file does and imports, read from its syntax tree, so that comments and layout do not count."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from nlgbench.api.hashing import fingerprint
from nlgbench.files import DamagedFile, cache_folder, read_json, write_json

#: Any other decorator may register what it decorates, which then runs without being named.
_INERT_DECORATORS = {"dataclass", "cache", "lru_cache"}
#: Any other decorator may take the docstring for a prompt.
_PLAIN_DECORATORS = _INERT_DECORATORS | {
    *("hookimpl", "property", "cached_property", "staticmethod", "classmethod", "contextmanager"),
    *("compiled", "njit", "no_grad", "inference_mode"),
}


class Syntax(NamedTuple):
    digest: str
    #: Every name that might be a module which the code imports.
    imports: list[str]


@cache
def read_syntax(code: bytes, package: str = "", without: frozenset[str] = frozenset()) -> Syntax:
    """`without` names functions and class members to leave out, with all that only they use."""
    key = fingerprint(sha256(code).hexdigest(), package, sorted(without), _own_version())
    memo = cache_folder() / "syntax" / f"{key}.json"  # parsing the built-in systems would take a second
    with suppress(OSError, DamagedFile):
        if known := read_json(memo, Syntax):
            return known
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):  # such code fails when it is imported, which is where the user is told
        return Syntax(key, [])
    _drop_prose(tree, keep_docstrings=b"__doc__" in code or b"getdoc" in code)
    _prune(tree, without)
    syntax = Syntax(fingerprint(ast.unparse(tree)), sorted(set(_imports(tree, package))))
    with suppress(OSError):
        write_json(memo, syntax)
    return syntax


@cache
def _own_version() -> str:
    return fingerprint(sys.version, Path(__file__).read_text(encoding="utf-8"))


def _drop_prose(tree: ast.Module, keep_docstrings: bool) -> None:
    """Classes keep their docstrings, since some libraries take one for a prompt."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef() if not _decorators(node) <= _PLAIN_DECORATORS:
                pass
            case ast.Module() | ast.FunctionDef() if not keep_docstrings and ast.get_docstring(node) is not None:
                del node.body[0]
            case ast.Call(func=ast.Name(id="System")):
                node.keywords = [keyword for keyword in node.keywords if keyword.arg != "description"]
            case ast.Call(func=ast.Name(id="setting")):
                node.args = node.args[:1]
                node.keywords = [keyword for keyword in node.keywords if keyword.arg != "help"]


def _prune(tree: ast.Module, without: frozenset[str]) -> None:
    tree.body = [part for statement in tree.body for part in _one_name_each(statement)]
    scopes: list[ast.Module | ast.ClassDef] = [tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))]
    omitted = {node for scope in scopes for node in scope.body if _defined(node) and _defined(node) <= without}
    inert = {node for node in tree.body if _is_inert(node)}
    dropped = omitted | _reached(omitted, inert, skipping=set())
    dropped -= _reached([tree], dropped, skipping=dropped)
    for scope in scopes:
        scope.body = [node for node in scope.body if node not in dropped]


def _reached(start: Iterable[ast.AST], among: set[ast.stmt], skipping: set[ast.stmt]) -> set[ast.stmt]:
    """The definitions in `among` that `start` names, or that these name in turn."""
    found: set[ast.stmt] = set()
    waiting = list(start)
    while waiting:
        names = set(_names(waiting.pop(), skipping))
        new = {node for node in among - found if _defined(node) & names}
        found |= new
        waiting += new
    return found


def _names(node: ast.AST, skipping: set[ast.stmt]) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name) | ast.AugAssign(target=ast.Name(id=name)):
            yield name
    for child in ast.iter_child_nodes(node):
        if child not in skipping:
            yield from _names(child, skipping)


def _one_name_each(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.Import(names=aliases):
            return [ast.Import([alias]) for alias in aliases]
        case ast.ImportFrom(module=module, names=aliases, level=level):
            return [ast.ImportFrom(module, [alias], level) for alias in aliases]
    return [statement]


def _defined(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Assign(targets=[ast.Name(id=name)]):
            return {name}
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return {ast.unparse(target) for target in targets}
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            return {alias.asname or alias.name.partition(".")[0]}
    return set()


def _is_inert(statement: ast.stmt) -> bool:
    """Whether it only gives something a name, and so matters only to code that uses the name."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return _decorators(statement) <= _INERT_DECORATORS
    return not any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _decorators(definition: ast.FunctionDef | ast.ClassDef) -> set[str]:
    return {ast.unparse(each).partition("(")[0].rpartition(".")[2] for each in definition.decorator_list}


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        with suppress(ImportError):  # a relative import that leads nowhere
            match node := waiting.pop():
                case ast.Import(names=aliases):
                    yield from (alias.name for alias in aliases)
                case ast.ImportFrom(module=module, names=aliases, level=level):
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in aliases)
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    yield resolve_name(name, package)
                case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                    waiting.extend(node.orelse)
                case _:
                    waiting.extend(ast.iter_child_nodes(node))
