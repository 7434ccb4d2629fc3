"""A caller can name every type that they are asked for or given, without reaching into a submodule."""

import ast
import inspect
import re
from pathlib import Path

import jevcompact

PACKAGE = Path(jevcompact.__file__).parent


def own_type_names():
    """The classes and type aliases that the package defines. A type variable is not for callers to name."""
    names = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                names.add(node.name)
            elif isinstance(node, ast.Assign) and isinstance(node.value, (ast.Subscript, ast.Name)):
                names.add(ast.unparse(node.targets[0]))
    return names


def is_public(name):
    return not name.startswith("_") or name.endswith("__")


def annotations_of(value):
    """Yield the text of each annotation of a function, or of a class's public fields and methods."""
    if inspect.isfunction(value):
        yield from map(str, value.__annotations__.values())
    elif isinstance(value, property):
        yield from annotations_of(value.fget)
    elif inspect.isclass(value):
        for name, annotation in getattr(value, "__annotations__", {}).items():
            if is_public(name):
                yield str(annotation)
        for name, member in inspect.getmembers(value):
            if is_public(name) and not inspect.isclass(member):
                yield from annotations_of(member)


def test_every_type_in_a_public_signature_is_exported():
    words = set()
    for name in jevcompact.__all__:
        for annotation in annotations_of(getattr(jevcompact, name)):
            words.update(re.findall(r"\w+", annotation))
    used = words & own_type_names()

    assert used - set(jevcompact.__all__) == set()
    assert {"Thinking", "Stats", "Span", "Patch", "JevAsker", "Advisor"} <= used


def test_every_error_is_exported():
    errors = {name for name, value in vars(jevcompact.core.errors).items() if inspect.isclass(value)}
    assert "CeilingOutOfReach" in errors
    assert errors - set(jevcompact.__all__) <= {"Any"}
