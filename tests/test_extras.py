"""What is installed by default, and what the app says of the rest."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from explorer.runtime.extras import missing

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.14", True),
        ("linux", "aarch64", "3.14", True),
        ("darwin", "arm64", "3.14", True),
        ("darwin", "x86_64", "3.14", True),
        ("win32", "AMD64", "3.14", False),
        ("linux", "ppc64le", "3.14", False),
        ("darwin", "arm64", "3.15", False),
    ],
)
def test_harmony_is_installed_wherever_it_has_a_wheel(system, machine, python, has_wheel):
    (harmony,) = (Requirement(line) for line in PROJECT["dependencies"] if line.startswith("harmonypy"))
    where = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert harmony.marker.evaluate(where) == has_wheel


def test_the_advice_names_the_python_that_is_running(monkeypatch):
    assert missing("Pytest", "pytest", "pytest") is None
    monkeypatch.setitem(sys.modules, "distributed", None)
    advice = missing("Dask", "distributed", "dask[distributed]")
    assert sys.executable in advice and '-m pip install "dask[distributed]"' in advice
