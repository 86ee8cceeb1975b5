"""A plugin-based benchmark harness for natural language generation.

Each name is imported on first use, so that commands start fast. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
