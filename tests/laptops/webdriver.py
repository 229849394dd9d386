"""Works the app in Firefox and WebKit through Selenium, since Playwright drives only its own builds."""

import os
import shutil
import time
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from tests.browser.driver import MAPS, PATIENCE, eventually

#: JavaScript for all elements that match a selector, inside shadow roots too.
ALL = """const all = (selector, root = document) => [...root.querySelectorAll("*")].flatMap(node =>
    [...node.matches(selector) ? [node] : [], ...node.shadowRoot ? all(selector, node.shadowRoot) : []]);"""


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is missing. Run make test-browsers."
    return path


@contextmanager
def firefox(folder):
    """Its downloads go to `folder`."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(folder))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield Window(driver, folder)


@contextmanager
def webkit(folder):
    """Its downloads go to its home folder."""
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env={**os.environ, "HOME": str(folder)})
    with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
        yield Window(driver, folder)


class Window:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        driver.set_window_rect(0, 0, 1440, 1000)

    def run(self, script, *arguments):
        return self.driver.execute_script(ALL + script, *arguments)

    def open(self, link):
        self.driver.get(link)
        self.run(
            """window.errors = []
            addEventListener("error", event => errors.push(event.message))
            addEventListener("unhandledrejection", event => errors.push(String(event.reason)))"""
        )
        return self.settle()

    def settle(self):
        """Wait until the app has been at rest for a second."""
        resting = """return all(".status[data-state=idle]").length > 0
            && !all(".stale, .settling").some(node => node.checkVisibility())"""
        deadline, calm = time.monotonic() + PATIENCE / 1000, 0
        while calm < 5:
            assert time.monotonic() < deadline, "the app did not come to rest"
            time.sleep(0.2)
            calm = calm + 1 if self.run(resting) else 0
        return self

    def find(self, selector, name=None):
        """The first that shows, with this label or text if one is given."""
        script = """const [selector, name] = arguments
            return all(selector).find(node => node.checkVisibility() && (name === null ||
                (node.ariaLabel ?? node.labels?.[0]?.textContent ?? node.textContent) === name))"""
        eventually(lambda: self.run(script, selector, name))
        return self.run(script, selector, name)

    def click(self, node):
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", node)
        webdriver.ActionChains(self.driver, duration=0).click(node).perform()
        return self.settle()

    def press(self, name):
        return self.click(self.find("button", name))

    def go(self, name):
        self.press(name).find("[role=tab][aria-selected=true]", name)
        return self.settle()

    def type(self, label, text):
        field = self.find("input", label)
        self.run("arguments[0].focus(); arguments[0].select()", field)
        webdriver.ActionChains(self.driver).send_keys(text, Keys.ENTER).perform()
        return self.settle()

    def rows(self, label):
        """A table's cells as text, without their small print."""
        script = """return [...arguments[0].tBodies[0].rows].map(row => [...row.cells].map(cell =>
            [...cell.childNodes].map(node => node.textContent).find(Boolean) ?? ""))"""
        return self.run(script, self.find("table", label))

    def cells(self, place):
        """The IDs of the cells on a map."""
        return self.run(f"return Array.from({MAPS}[arguments[0]].renderers[1].data_source.data.cell)", place)

    def lasso(self, corners):
        """Draw on the first map that shows. Corners are shares of its size, counted from its middle."""
        plot = self.click(self.find("[title='Draw around cells']")).find(".map")
        size, mouse = plot.rect, webdriver.ActionChains(self.driver, duration=50)
        first, *others = ((round(x * size["width"]), round(y * size["height"])) for x, y in corners)
        mouse.move_to_element_with_offset(plot, *first).click_and_hold()
        for corner in others:
            mouse.move_to_element_with_offset(plot, *corner)
        mouse.release().perform()
        return self.settle()

    def upload(self, label, path):
        chooser = self.run(
            'return all("input[type=file]").find(node => node.ariaLabel === arguments[0])', label
        )
        chooser.send_keys(str(path))
        return self.settle()

    def download(self, name, pattern):
        self.press(name)
        eventually(lambda: any(path.stat().st_size for path in self.downloads.glob(pattern)))
        return next(self.downloads.glob(pattern))
