"""Readers of the public corpus's speeches, interviews and official papers."""

import csv
import html
import re
from collections.abc import Iterator
from pathlib import Path

from compound_drift.text.corpus.public.catalogue import Repository
from compound_drift.text.corpus.public.fetching import Snapshot
from compound_drift.text.corpus.public.texts import Text, decoded

PM_GENRES = {
    "speech": ("Speech", "Statement in Parliament", "Broadcast", "Video Transcript", "Remarks"),
    "interview": ("Interview", "Press Conference", "Doorstop", "Chat Transcript"),
}
# Two volumes' titles do not say which years they cover.
DFAT_YEARS = {"21": (1949, 1952), "23": (1978, 1983)}
DFAT_LEEWAY = 2
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
# The editors' notes follow a lone underscore or the archive's reference, or else simply begin with "1 ".
_DFAT_NOTES = re.compile(
    rf"(?m)^[ \t]*(?:_+[ \t]*$|[_\[ ]*\[ ?(?:N?AA|NLA|FA|PRO|DFAT?|UKNA)\b|_ \[1\]|"
    rf"(?:[_*] +)?1[ \xa0]+(?!{_MONTHS})[^\s\d])"
)
# Capitals that end in a page's number, or that name the reporter.
_HEADING_IN_SERMON = re.compile(r"\b[A-Z][A-Z ,.;'—-]{9,200}(?:\d{1,3}\b ?|REPORTED BY[A-Z ,.]+\. ?)")
FWP_YEARS = range(1936, 1941)
# A form precedes a life history, and none of its lines is as long as this.
FWP_PARAGRAPH = 150


def presidents(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Speeches, and the messages and proclamations that were only written."""
    for path, content in snapshot.files():
        name, (heading, _end, text) = Path(path).stem, decoded(content).partition("\n")
        year = int(name[:4])
        # In these years presidents read their annual messages to Congress themselves.
        spoken = "annual-message" in name and (year <= 1800 or 1913 <= year <= 1918 or 1921 <= year <= 1923)
        writings = "proclamation|veto|message|order|letter" if year < 1933 else "proclamation|veto"
        written = re.search(writings, name) and not spoken
        genre = "official" if written else "interview" if re.search("(press|news)-conference", name) else ""
        text = re.sub(r"[(\[](?:Applause|Laughter)[^)\]]{0,30}[)\]]", "", text, flags=re.IGNORECASE)
        yield Text(name, year, _without_tags(text), heading.removeprefix("President:").strip(), genre)


def discourses(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Sermons in Markdown, a volume to a file."""
    for path, content in snapshot.files():
        _front, *parts = re.split(r"(?m)^## Discourse (\d+)$", decoded(content))
        for place, sermon in enumerate(parts[1::2], 1):
            about = dict(re.findall(r"(?m)^\*\*([\w ]+):\*\*(.*)", sermon))
            # The oldest sermon is of 1839; "1833" is a misreading of 1883.
            year = re.search(r"\b18(?:39|[4-8]\d)\b", about.get("Delivered", ""))
            text = re.sub(r"(?m)^(?:#|\*\*[\w ]+:\*\*|---).*", "", sermon)
            text = _HEADING_IN_SERMON.sub("", text).replace("ﬁ", "fi").replace("ﬂ", "fl")
            yield Text(f"{Path(path).stem}-{place}", int(year[0]) if year else None, text)


def life_histories(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Interviews of the Federal Writers' Project. One with no year within the project's gets the middle one."""
    [(_path, table)] = snapshot.files(r".*\.csv")
    rows = {row["id"]: row for row in csv.DictReader(decoded(table).splitlines())}
    for path, content in snapshot.files(r".*\.txt"):
        name, lines = Path(path).stem, decoded(content).split("\n")
        row = rows.get(name, {})
        years = [int(year) for key in ("interview_year", "typed_year") if (year := row.get(key, "")).isdigit()]
        year = next((year for year in years if year in FWP_YEARS), FWP_YEARS[len(FWP_YEARS) // 2])
        first = next((number for number, line in enumerate(lines) if len(line) >= FWP_PARAGRAPH), 0)
        again = re.search("versions? of the above", row.get("title", ""))
        yield Text(name, year, "\n\n".join(lines[first:]), fault="another version of an interview" if again else "")


def dfat(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Cables, letters and minutes, without the titles and notes that editors gave them decades later."""
    for path, content in snapshot.files():
        _start, header, text = decoded(content).split("---\n", 2)
        about = dict(re.findall(r"(?m)^(\w+): *(.*)", header))
        text = re.sub(r"\A\s*# .*", "", text)
        if notes := _DFAT_NOTES.search(text):
            text = text[: notes.start()]
        first, last = DFAT_YEARS.get(about["vol_id"]) or _years_of_volume(about["volume"])
        stated = map(int, re.findall(r"\b19\d\d\b", f"{about.get('doc_date')} {text[:200]}"))
        likely = (year for year in stated if first - DFAT_LEEWAY <= year <= last + DFAT_LEEWAY)
        year = next(likely, first if last - first <= 1 else None)
        edited = re.search(r"(?i)editor(ial|'?s'?) note|introduction|preface|appendix", about["title"])
        name = f"{about['vol_id']}-{about['doc_id']}" if "doc_id" in about else Path(path).stem
        yield Text(name, year, _without_markdown(text), fault="an editor's text" if edited else "")


def _years_of_volume(title: str) -> tuple[int, int]:
    years = [int(year) for year in re.findall(r"19\d\d", title)]
    years += [1900 + int(year) for year in re.findall(r"19\d\d[-–](\d\d)\b", title)]
    return min(years), max(years)


def _without_markdown(text: str) -> str:
    text = re.sub(r"(?m)^(?:N?AA:.*|#+ | *\* )|\]\(http[^)]*\)|\*\*|\\(?=\W)|\[matter omitted\]", "", text)
    # Footnote marks, in brackets or glued to their word.
    text = re.sub(r" ?\[\d+\]|(?<=[a-z]{2})\d\d?\b|(?<=[a-z]{2}[.,;])\d\d?(?=\s)", "", text)
    # Some volumes are escaped twice.
    return html.unescape(html.unescape(re.sub(r"\n\n(?=[a-z])", " ", text)))


def prime_ministers(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Transcripts in XML around HTML. A date outside the prime minister's time in office is a slip."""
    for path, content in snapshot.files():
        header, _tag, text = decoded(content).partition("<content>")
        about = dict(re.findall(r"<([\w-]+)>([^<]*)</", header))
        served = [int(year) for year in re.findall(r"\b(\d{4})\d{4}\b", about.get("period-of-service", ""))]
        year = int(date[0]) if (date := re.search(r"\d{4}", about.get("release-date", ""))) else None
        if year and served and (year < served[0] or (len(served) > 1 and year > served[-1])):
            year = None
        text = re.sub(r"<!\[CDATA\[|\]\]>|(?s:<!--.*?-->|<style.*?</style>)", "", text)
        text = re.sub(r"</(?:p|div|li|h\d|td)>", "\n\n", re.sub(r"<br ?/?>\n?", "\n", text))
        text = _without_tags(text)
        kind, author = about.get("release-type", ""), " ".join(about.get("prime-minister", "").split(", ")[::-1])
        fault = "an index" if kind in ("Index", "Website Updates") else ""
        yield Text(Path(path).stem, year, text, author, _genre_of_transcript(kind, about.get("title", "")), fault)


def _without_tags(text: str) -> str:
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)).replace("\xa0", " ")


def _genre_of_transcript(kind: str, title: str) -> str:
    if kind == "Transcript":  # of anything spoken
        return "speech" if re.search("(?i)speech|address|remarks", title) else "interview"
    return next((genre for genre, kinds in PM_GENRES.items() if kind in kinds), "official")


def general_debate(snapshot: Snapshot, _: Repository) -> Iterator[Text]:
    """Statements named COUNTRY_SESSION_YEAR, without their paragraphs' numbers."""
    for path, content in snapshot.files():
        name = Path(path).stem
        text = re.sub(r"\n[ \t]*\d{1,3}\.(?:\t\s*| +(?=[A-Z]))", "\n\n", "\n" + decoded(content))
        yield Text(name, int(name[-4:]), text, name.partition("_")[0])
