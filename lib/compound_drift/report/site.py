"""The executed notebooks as one linked site that opens offline, with findings first and code folded away."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from compound_drift.report.files import write_text

FINDING = "finding"
TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("compound_drift.report"), autoescape=True)


class Block(NamedTuple):
    kind: str
    content: str
    about: Mapping[str, Any] = {}


class Chapter(NamedTuple):
    file: str
    label: str
    title: str
    findings: list[str]
    blocks: list[Block]


def _blocks(cell: Any) -> Iterator[Block]:
    from nbconvert.filters.markdown import markdown2html

    if cell.cell_type == "markdown":
        text = re.sub(r"\]\((\d\d_\w+)\.ipynb", r"](\1.html", re.sub(r"\A# .*", "", cell.source))
        yield Block("html", re.sub(r'<a class="anchor-link".*?</a>', "", markdown2html(text)))
        return
    if {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", ())):
        return
    yield Block("code", cell.source)
    for output in cell.outputs:
        data = output.get("data", {})
        if "image/png" in data:
            yield Block("image", data["image/png"], output.metadata.get("image/png", {}))
        elif "text/html" in data:
            yield Block("html", data["text/html"])
        else:
            yield Block("text", data.get("text/plain") or output.get("text", ""))


def _chapter(path: Path) -> Chapter:
    import nbformat  # seconds to import, which every kernel and trace would pay

    cells = nbformat.read(path, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    findings = [output.data["text/plain"] for output in outputs if output.get("metadata", {}).get(FINDING)]
    title = cells[0].source.splitlines()[0].removeprefix("# ")
    blocks = [block for cell in cells for block in _blocks(cell)]
    return Chapter(f"{path.stem}.html", path.stem.lstrip("0").replace("_", " "), title, findings, blocks)


def write_site(notebooks: Sequence[Path], folder: Path, name: str, about: str, skipped: Mapping[str, str]) -> Path:
    chapters = [_chapter(path) for path in notebooks]
    pages = [{"file": "index.html", "label": "findings"}, *chapters]
    for chapter in chapters:
        page = {"title": chapter.title, "chapter": chapter, "current": chapter.file}
        write_text(folder / chapter.file, TEMPLATES.get_template("chapter.html").render(pages=pages, **page))
    index = {"title": f"Compounds through time: the {name} study", "about": about, "skipped": skipped}
    text = TEMPLATES.get_template("index.html").render(pages=pages, current="index.html", chapters=chapters, **index)
    write_text(folder / "index.html", text)
    return folder / "index.html"
