"""A digest of the code that makes pages and tables, so that what it made earlier is not reused once it changes."""

from functools import cache
from hashlib import sha256
from pathlib import Path

import nlgbench.formats


@cache
def code_digest() -> str:
    packages = Path(__file__).parent, Path(nlgbench.formats.__file__).parent
    paths = (path for package in packages for path in sorted(package.rglob("*")))
    return sha256(b"".join(p.read_bytes() for p in paths if p.suffix in (".py", ".html", ".css", ".js"))).hexdigest()
