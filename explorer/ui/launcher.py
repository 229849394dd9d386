"""The app's entry in JupyterLab's launcher. Jupyter imports this as it starts, so it imports little."""

import secrets
import sys
from pathlib import Path
from typing import Any

#: How Jupyter tells the app's server its token, and how it then shows the token with each request.
TOKEN_VARIABLE, TOKEN_HEADER = "SKETCH_EXPLORER_LAUNCHER_TOKEN", "X-Sketch-Explorer-Token"


def jupyter_entry() -> dict[str, Any]:
    """For jupyter-server-proxy, which passes on only the requests of the user who is logged in."""
    token = secrets.token_urlsafe(24)
    return {
        # -P keeps a folder of the user's that is called "explorer" from being imported.
        "command": [sys.executable, "-P", "-m", "explorer", "serve", "--port", "{port}", "--no-browser"],
        "environment": {TOKEN_VARIABLE: token},
        "request_headers_override": {TOKEN_HEADER: token, "Host": "localhost:{port}"},
        "timeout": 120,  # imports are slow on a cluster's network disks
        "launcher_entry": {
            "title": "Sketch Explorer",
            "icon_path": str(Path(__file__).parent / "static" / "icon.svg"),
        },
    }
