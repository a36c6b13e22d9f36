"""The manual's examples run, its links lead somewhere, and no public name is left out."""

import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = ["", ".svm", ".linear_model", ".solvers", ".plot"]
PUBLIC = {
    name: getattr(module, name)
    for module in (import_module(f"pyoptim{suffix}") for suffix in MODULES)
    for name in module.__all__
}
# Its example imports a Cython module, which only tests/installed builds.
BUILT_FIRST = "native.md"


def code_of(page):
    return "".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if code_of(p) and p.name != BUILT_FIRST], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(code_of(page))
    # A cluster warns if another already has the dashboard's port.
    warnings = ["-W", "error", "-W", "ignore:Port:UserWarning"]
    environment = os.environ | {"MPLBACKEND": "agg"}
    subprocess.run([sys.executable, *warnings, script], env=environment, timeout=300, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
    for path in re.findall(r"`((?:csrc|tests|benchmarks)/[\w/.]+)`", prose_of(page)):
        assert (ROOT / path).exists()


def test_the_index_has_every_public_name():
    assert set(PUBLIC) <= set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text()))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_and_its_methods_have_docstrings(name):
    thing = PUBLIC[name]
    # A dataclass with none gets its signature.
    assert thing.__doc__
    assert not thing.__doc__.startswith(f"{name}(")
    ours = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("pyoptim")]
    for member in {key for base in ours for key in vars(base) if not key.startswith("_")}:
        value = getattr(thing, member)
        if inspect.isroutine(value) or isinstance(value, property):
            assert inspect.getdoc(value), member
