"""`bench new`: an installable plugin package to start from."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from nlgbench.api.errors import BenchError
from nlgbench.api.system import checked_name
from nlgbench.discovery.sources import installed


def new(name: str, folder: Path | str | None = None) -> Path:
    """Write the package into `folder`, by default `./NAME`, and give the path of its model's module."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", checked_name(name)):
        raise BenchError(f'"{name}" cannot name a package. Use letters, digits and hyphens, as in my-gru.')
    module = f"nlgbench_{name.lower().replace('-', '_')}"
    if find_spec(module) or any(source.name == name for source in installed("systems")):
        raise BenchError(f"the name {name} is taken by something that is installed. Choose another.")
    root = Path(folder or name)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise BenchError(f"{root} exists already. Choose another name, or an empty --folder.")
    values = {
        "name": name,
        "module": module,
        "Model": "".join(word.title() for word in re.split("[-_]", name)) + "Model",
    }
    places = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "model.py": f"src/{module}/__init__.py",
        "test.py": f"tests/test_{module}.py",
    }
    for template, place in places.items():
        text = files(__package__).joinpath("template", f"{template}.txt").read_text(encoding="utf-8")
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / place).write_text(Template(text).substitute(values), encoding="utf-8")
    return root / places["model.py"]
