"""A steady message to the browser."""

from explorer.ui.parts.component import Component


class Pulse(Component):
    """It shows nothing. It queues behind updates, so whatever drives the page can tell that all have come."""

    _esm = "export function render() {}"

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)

    def beat(self) -> None:
        self._send_msg("pulse")
