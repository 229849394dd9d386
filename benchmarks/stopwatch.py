"""Click-to-paint times, taken inside a real browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.browser.driver import Server, Tab, chromium

#: Notes the user's first input, and the end of the second frame after each change, by when it is painted.
WATCH = """() => {
    const page = Bokeh.documents[0]
    const maps = () => [...page.all_models].filter(model => model.css_classes?.includes?.("map"))
    const source = [...page.all_models].find(model => model.encoded?.startsWith('{"label": "composition"'))
    window.marks = {}
    for (const input of ["keydown", "pointerdown", "change"])
        document.addEventListener(input, () => { marks.input ??= performance.now() }, true)
    document.addEventListener("input", event => {  // a menu's change does not leave its shadow root
        if (event.composedPath()[0].tagName === "SELECT") marks.input ??= performance.now()
    }, true)
    let waiting = false
    page.on_change(() => {
        if (waiting) return
        waiting = true
        requestAnimationFrame(() => {
            waiting = false
            const both = maps().filter(plot => plot.renderers?.[1].data_source.data.x.length === marks.size)
            const table = JSON.parse(source.encoded)
            const counted = table.rows?.reduce((sum, row) => sum + +row.cells[2].text.replaceAll(",", ""), 0)
            const reached = {
                numbers: !table.stale && counted === marks.size,
                picture: both.filter(plot => !plot.css_classes.includes("stale")).length >= 2,
                settled: both.filter(plot => plot.css_classes.includes("settled")).length >= 2,
            }
            requestAnimationFrame(() => setTimeout(() => {
                marks.last = performance.now()
                for (const name in reached) if (reached[name]) marks[name] ??= marks.last
            }))
        })
    })
}"""


@contextmanager
def app(path: Path | None, home: str, checkout: Path | None = None) -> Iterator[Tab]:
    """The app on a file, once its maps have settled and its workers are warm."""
    paths = [path] if path else []
    with Server(*paths, cwd=checkout, SKETCH_EXPLORER_HOME=home) as server, chromium() as browser:
        tab = Tab(browser.new_context(viewport={"width": 1440, "height": 900}), f"{server.link}&work=new")
        tab.text("UMAP is warming up").wait_for(state="hidden", timeout=600_000)
        tab.page.evaluate(WATCH)
        yield tab


def painted(tab: Tab, act: Callable[[], object], size: int | None = None) -> dict[str, float]:
    """Seconds from the input to the `last` paint and, for a new `size`, to each stage of the answer."""
    tab.page.evaluate("size => { window.marks = {size} }", size)
    act()
    marks = tab.settle().page.evaluate("marks")
    return {name: (at - marks["input"]) / 1000 for name, at in marks.items() if name not in ("size", "input")}
