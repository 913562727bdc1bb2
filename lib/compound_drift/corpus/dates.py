"""The year of a text, from a date as people spell it or from a file's name."""

import datetime
import re
from dataclasses import dataclass, field

from compound_drift.base.messages import StudyError
from compound_drift.corpus.files import Source

COHA_NAME = re.compile(r"[a-z]+_(1[4-9]\d\d|20\d\d)_(\d+)", re.IGNORECASE)
# 1854, also as a spreadsheet shows a number: 1854.0, 1,854 or 1 854,00.
_NUMBER = re.compile(r"\+?0*([12][,.'’\s]?\d{3}|[1-9]\d\d)(?:[.,]0{1,2})?")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AP]M)?\s*(?:GMT|UTC)?\s*(?:[+-]\d\d:?\d\d)?|(?<=\d{8})T\d+")
# 1854, 1850s or 18540302.
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:(['’]?s\b|s_)|(?:0[1-9]|1[0-2])[0-3]\d)?(?!\d)")
# Other numbers in a file's name are serial numbers.
NAMED_YEARS = range(1400, 2100)


@dataclass
class Dating:
    """Dates texts, and keeps one remark for each kind of choice that it had to make."""

    remarks: dict[str, str] = field(default_factory=dict)

    def of_value(self, value: object, place: str) -> int:
        """The year of a cell or an attribute. `place` starts the message if it has none."""
        if isinstance(value, datetime.date):
            return value.year
        text = "" if value is None else str(value).strip()
        if not text:
            raise StudyError(f"{place}: the text has no date. Every text needs a year.")
        if number := _NUMBER.fullmatch(text):
            return int(re.sub(r"\D", "", number[1]))
        years = {int(year): bool(decade) for year, decade in _YEAR.findall(_TIME.sub(" ", text[:200]))}
        if len(years) == 1 and not re.match(r"-\d", text):
            return self._noting_decades(*years.popitem(), place)
        if years:
            cause = "holds more than one year" if len(years) > 1 else "is negative"
        elif re.search(r"(?<!\d)\d\d(?!\d)", text):
            cause = "has no four-digit year, and a two-digit one could be of any century"
        else:
            cause = "has no four-digit year"
        raise StudyError(f"{place}: the date {text[:60]!r} {cause}. Write it as 1854 or 1854-08-09.")

    def of_name(self, source: Source) -> int | None:
        """The year in the file's name, or else in that of the nearest folder or zip that has one."""
        stem, folders = source.stem_and_suffix[0], source.name.split("/")[-2::-1]
        if named := COHA_NAME.fullmatch(stem):
            return int(named[1])
        years = [
            (int(year), bool(decade))
            for name in (stem, *folders)
            for year, decade in _YEAR.findall(name)
            if int(year) in NAMED_YEARS
        ]
        if not years:
            return None
        year, decade = years[0]
        # A folder may stand for a decade, as in 1850/1854_walden.txt; otherwise it outranks a title or a number.
        if folders and re.fullmatch(r"\d{4}", folders[0]) and int(folders[0]) in NAMED_YEARS:
            year, decade = (year, decade) if int(folders[0]) == year // 10 * 10 else (int(folders[0]), False)
        if any(other not in (year, year // 10 * 10) for other, _ in years):
            self.remarks.setdefault(
                "several years", f"Some file names hold several years: {source.name}, for one, is dated {year}."
            )
        return self._noting_decades(year, decade, str(source))

    def _noting_decades(self, year: int, decade: bool, place: str) -> int:
        if decade:
            self.remarks.setdefault(
                "decade", f"Texts that are dated only by decade count for its first year, such as {place} for {year}."
            )
        return year
