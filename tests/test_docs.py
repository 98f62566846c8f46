import re
import shlex

import pytest
import typer.main

from monitor.cli import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pages
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pages
def test_commands_parse_and_benchmarks_exist(page):
    text, commands = page.read_text(encoding="utf-8").replace("\\\n", " "), typer.main.get_command(app).commands
    for line in re.findall(r"^wingsight (\w[^#>|&\n]*)", text, re.MULTILINE):
        name, *arguments = shlex.split(line)
        commands[name].make_context(name, arguments)
    for name in re.findall(r"tests\.benchmarks\.(\w+_\w+)", text):
        assert (ROOT / "tests" / "benchmarks" / f"{name}.py").exists(), name
