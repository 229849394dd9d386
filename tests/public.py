"""Every public function and class, by the name that follows `explorer.`."""

import explorer

PUBLIC = [
    *sorted(set(explorer.__all__) - {"__version__", "pl", "tl"}),
    *(f"{module}.{name}" for module in ("pl", "tl") for name in getattr(explorer, module).__all__),
]
