"""Where people look, from ordinary video. Each command is one function of this package."""

import lazy_loader

# The names in `__init__.pyi` load on first use, so that `lookwise --help` needs no heavy library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
