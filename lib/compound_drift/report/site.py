"""A study's report: a front page and a page for each chapter, which open offline and print."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compound_drift.base.outputs import Outputs
from compound_drift.report.chapters import EXHIBIT, Chapter
from compound_drift.report.exhibits import TEMPLATES, Exhibit
from compound_drift.report.files import write_text
from compound_drift.report.glossary import glossary


@dataclass(frozen=True)
class Histories:
    """A few compounds' verdicts, or in `notes` why there are none."""

    notes: Sequence[str]
    exhibits: Sequence[Exhibit] = ()
    # By compound: its `sentence`, and `uses` to quote.
    told: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Front:
    """What the front page says besides the chapters' findings."""

    name: str
    source: str
    title: str
    studied: str
    verdict: str
    answer: str
    figure: Exhibit | None
    limit: str
    rated: bool
    histories: Histories
    approaches: Sequence[str]
    left_out: Mapping[str, str]
    commands: Mapping[str, str]  # by what they do
    version: str


def write_site(front: Front, chapters: Sequence[Chapter], outputs: Outputs) -> Path:
    """Returns the front page."""
    pages = [{"file": "index.html", "label": "front page"}]
    pages += [{"file": chapter.file, "label": f"{chapter.number} {chapter.label}"} for chapter in chapters]
    pages += [{"file": "index.html#glossary", "label": "glossary"}]

    def write(template: str, file: str, **values: Any) -> Path:
        text = TEMPLATES.get_template(template).render(pages=pages, current=file, front=front, **values)
        write_text(path := outputs.claim(f"report/{file}"), text)
        return path

    for chapter, following in zip(chapters, [*chapters[1:], None], strict=False):
        write("chapter.html", chapter.file, title=chapter.title, chapter=chapter, following=following)
    exhibits = {exhibit.name: exhibit for chapter in chapters for exhibit in chapter.all(EXHIBIT)}
    terms = glossary(front.approaches, front.rated)
    return write("index.html", "index.html", title=front.title, chapters=chapters, exhibits=exhibits, glossary=terms)
