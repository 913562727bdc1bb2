"""An executed notebook as a chapter of the report, without the parts that its study leaves out."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from compound_drift.report.exhibits import Exhibit

# Keys in an output's metadata.
FINDING, LEFT_OUT, EXHIBIT, ASIDE = "finding", "left_out", "exhibit", "aside"
# Tags of Markdown cells: a chapter's limit, which the front page repeats; prose that needs classes; prose that needs
# a kernel.
LIMIT, CLASSES, NOTEBOOK_ONLY = "limit", "classes", "notebook-only"
PARAMETERS = {"parameters", "injected-parameters"}
LINK = re.compile(r"\[([^]]*)\]\((\d\d_\w+)\.ipynb\)")


class Block(NamedTuple):
    """`kind` is html, text, code, FINDING, LEFT_OUT, LIMIT or EXHIBIT."""

    kind: str
    content: Any


class Chapter(NamedTuple):
    file: str
    number: int
    label: str
    title: str
    blocks: list[Block]

    def all(self, kind: str) -> list[Any]:
        """The contents of its blocks of one kind, each once."""
        found = [block.content for block in self.blocks if block.kind == kind]
        return [each for place, each in enumerate(found) if each not in found[:place]]


def _html(markdown: str, present: Collection[str]) -> str:
    """A paragraph that leads to an absent chapter goes with it."""
    from nbconvert.filters.markdown import markdown2html

    kept = [part for part in markdown.split("\n\n") if all(stem in present for _, stem in LINK.findall(part))]
    text = LINK.sub(r"[\1](\2.html)", "\n\n".join(kept))
    text = re.sub(r"\bNotebook(?=s? \d)", "Chapter", text)
    text = re.sub(r"\bnotebook(?=s? \d)|(?<=\b[Tt]his )notebook", "chapter", text)
    return re.sub(r'<a class="anchor-link".*?</a>', "", markdown2html(text))


def _outputs(cell: Any) -> Iterator[Block]:
    for output in cell.outputs:
        data, about = output.get("data", {}), output.get("metadata", {})
        if described := about.get(EXHIBIT):
            yield Block(EXHIBIT, Exhibit(**described))
        elif kind := next((kind for kind in (FINDING, LEFT_OUT) if about.get(kind)), None):
            yield Block(kind, data["text/plain"])
        elif about.get(ASIDE):
            continue
        elif "text/html" in data:
            yield Block("html", data["text/html"])
        else:
            yield Block("text", data.get("text/plain") or output.get("text", ""))


def _is_shown(block: Block) -> bool:
    return block.kind == EXHIBIT and bool(block.content.content)


def _steps(cells: Sequence[Any]) -> list[tuple[Any, list[Any]]]:
    """Each Markdown cell with the code that follows it."""
    steps: list[tuple[Any, list[Any]]] = []
    for cell in cells:
        if cell.cell_type == "markdown":
            steps.append((cell, []))
        elif not PARAMETERS & set(cell.metadata.get("tags", ())):
            steps[-1][1].append(cell)
    return steps


def _blocks(cells: Sequence[Any], present: Collection[str], classes: bool) -> Iterator[Block]:
    heading = ""
    for number, (prose, code) in enumerate(_steps(cells)):
        tags, text = set(prose.metadata.get("tags", ())), re.sub(r"\A# .*", "", prose.source)
        if text.startswith("## "):
            heading, _, text = text.partition("\n")
        elif not code:
            heading = ""  # a closing remark does not fill an empty section
        blocks = [block for cell in code for block in (Block("code", cell.source), *_outputs(cell))]
        # Prose goes with its results. Its heading waits for the section's first step that has some.
        if number and code and all(block.kind in ("code", LEFT_OUT) for block in blocks):
            yield from (block for block in blocks if block.kind == LEFT_OUT)
            continue
        told = NOTEBOOK_ONLY not in tags and (classes or CLASSES not in tags) and _html(text, present).strip()
        if heading and (told or code):
            yield Block("html", _html(heading, present))
            heading = ""
        if told:
            yield Block(LIMIT if LIMIT in tags else "html", told)
        yield from blocks


def read_chapters(notebooks: Sequence[Path], classes: bool) -> list[Chapter]:
    """Of the notebooks that show something. `classes` is whether the study has any."""
    import nbformat  # seconds to import, which every kernel and trace would pay

    read = {path.stem: nbformat.read(path, as_version=4).cells for path in notebooks}
    present = {
        stem: cells
        for stem, cells in read.items()
        if any(_is_shown(block) for cell in cells if "outputs" in cell for block in _outputs(cell))
    }
    return [
        Chapter(
            f"{stem}.html",
            int(stem[:2]),
            stem[3:].replace("_", " "),
            cells[0].source.splitlines()[0].removeprefix("# "),
            list(_blocks(cells, present, classes)),
        )
        for stem, cells in present.items()
    ]
