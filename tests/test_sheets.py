import csv
import datetime
import gzip
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base import sheets
from compound_drift.base.decoding import decode
from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name, read_sheet

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
ROWS = [{"year": "1901", "text": "A café, “gilt”"}, {"year": "1911", "text": "null"}]


def sheet(data, name="t.csv", **options):
    data = data.encode() if isinstance(data, str) else data
    return read_sheet(lambda: io.BytesIO(data), name, ["year", "text"], **options)


def rows(data, name="t.csv", **options):
    return [row for _, row in sheet(data, name, **options)]


def workbook(**worksheets):
    book = openpyxl.Workbook()
    for title, lines in worksheets.items():
        worksheet = book.create_sheet(title)
        for line in lines:
            worksheet.append(line)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("cell", ["Head Mean", " head-mean ", "HEAD_MEAN", "\ufeffhead.mean", "#head\xa0\nmean"])
def test_column_names(cell):
    assert column_name(cell) == "head_mean"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'year,text\n1901,"A café, “gilt”"\n1911,null',
        'year, text\n1901, "A café, “gilt”"\n1911, null\n',
        "Year;TEXT;\r\n1901;A café, “gilt”;\r\n;;\r\n\r\n1911;null;\r\n",
        "year\ttext\r1901\tA café, “gilt”\r1911\tnull\r",
        "sep=|\nyear|text\n1901|A café, “gilt”\n1911|null\n",
        'A "title, by me\nText\n\nyear;text\n1901;A café, “gilt”\n1911;null\n',
        ',year,text\n0,1901,"A café, “gilt”"\n1,1911,null\n',
        "```csv\nyear;text\n1901;A café, “gilt”\n1911;null\n```\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    assert rows(text.encode(encoding)) == ROWS


def test_line_numbers_count_titles_blanks_and_breaks_in_cells(capsys):
    table = sheet('Title\n\nyear,text\n1,"a\nb"\n\n2,c\n')
    assert table.columns == ("year", "text")
    assert [line for line, _ in table] == [line for line, _ in table] == [4, 7]
    assert "header is on line 3" in capsys.readouterr().err


def test_words_for_nothing_stay_words():
    words = ["null", "nan", "None", "NA"]
    assert rows("text,year\n" + "".join(f"{word},\n" for word in words)) == [{"text": w, "year": ""} for w in words]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "texts", [['"A gold mine', "the gold mine", 'our gold mine"'], ['"Never closed', "a", "b"], ['"So," he said', '"']]
)
def test_a_stray_quote_in_a_tsv_swallows_no_rows(texts, order):
    lines = [("year", "text"), *(("1900", text) for text in texts)]
    found = list(sheet("".join("\t".join(line[::order]) + "\n" for line in lines)))
    assert [(line, row["text"]) for line, row in found] == list(enumerate(texts, 2))


def test_quoted_cells_in_excels_tsv():
    found = rows('year\ttext\r\n1\t"He said ""go"".\r\n\tIndented.\r\nEnd"\r\n2\t"a\tb"\r\n'.encode("utf-16"))
    assert [row["text"] for row in found] == ['He said "go".\n\tIndented.\nEnd', "a\tb"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,text\n1,a\n2,b,c\n", "t.csv, line 3: 3 cells"),
        ("year,text,\n2,b,c\n", "t.csv, line 2: 3 cells"),
        ("year,text\n1,a\n\n2\n", "t.csv, line 4: 1 cell "),
        ("Title\nyear,Text,text\n", "t.csv, line 2: two columns are called 'text'"),
        ('year,text\n1,"a\n2,b\n', "t.csv, line 2: a quoted cell is not closed"),
        ("when,what\n1,a\n", "names a column text or year. It starts with 'when,what'"),
        ("", "It is empty"),
    ],
)
def test_faults_name_the_file_and_the_line(text, message):
    with pytest.raises(StudyError, match=message):
        rows(text)


def test_other_columns_may_be_trimmed_from_the_end():
    assert rows("year\ttext\tnote\n1\ta\n") == [{"year": "1", "text": "a", "note": ""}]


def test_a_list_without_a_header():
    found = rows('# mine, 2024\n,"gold mine"\nacid test\n', bare_column="text")
    assert [row["text"] for row in found] == ["# mine", "gold mine", "acid test"]
    with pytest.raises(StudyError, match="line 1: several cells, but no header"):
        rows("gold mine,1\n", bare_column="text")


def test_a_cell_can_hold_a_novel():
    novel = "Ŝi diris: “ĉu?”\n" * 100_000 + "Fino"
    data = gzip.compress(f'year,text\n1,"{novel}"\n'.encode(), 1)
    assert list(read_sheet(lambda: gzip.GzipFile(fileobj=io.BytesIO(data)), "t.csv.gz", ["text"])) == [
        (2, {"year": "1", "text": novel})
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_the_sample_may_end_inside_a_character(monkeypatch, encoding, shift):
    monkeypatch.setattr(sheets, "SAMPLE_BYTES", 64)
    text = "x" * shift + "𝔊é" * 40
    assert rows(f"year,text\n1,{text}\n".encode(encoding)) == [{"year": "1", "text": text}]


class Endless(io.RawIOBase):
    def __init__(self, start, filler):
        self.rest, self.filler = start, filler

    def readable(self):
        return True

    def readinto(self, buffer):
        size = len(buffer)
        self.rest += self.filler * (size // len(self.filler) + 1) * (len(self.rest) < size)
        buffer[:], self.rest = self.rest[:size], self.rest[size:]
        return size


def test_an_endless_line_is_refused():
    table = read_sheet(lambda: io.BufferedReader(Endless(b"year,text\n1,a\n2,", b"x")), "t.csv", ["text"])
    with pytest.raises(StudyError, match="line 3: longer than the limit of 67,108,864"):
        list(table)


def test_an_endless_quotation_ends_at_the_limit(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROW", 1000)

    def first_row(start, filler):
        return next(iter(read_sheet(lambda: io.BufferedReader(Endless(start, filler)), "t", ["text"])))

    with pytest.raises(StudyError, match="line 2: a quoted cell is not closed within 1,000"):
        first_row(b'year,text\n1,"a\n', b"2,b\n")
    assert first_row(b'year\ttext\n1\t"a\n', b"2\tb\n") == (2, {"year": "1", "text": '"a'})


def test_encodings(capsys, monkeypatch):
    assert decode("Ã© ©™ ÿ".encode(), None) == "Ã© ©™ ÿ"
    assert decode(b"\xef\xbb\xbfa", "utf-8") == "a"
    assert decode(b"", None) == ""
    assert capsys.readouterr().err == ""
    assert decode(b"caf\xe9 \x81", None) == "café \x81"
    assert "not UTF-8" in capsys.readouterr().err
    assert rows("year,text\n1,Łódź".encode("cp1250"), encoding="cp1250")[0]["text"] == "Łódź"
    with pytest.raises(StudyError, match="a.txt, line 1: not valid utf-8"):
        decode(b"caf\xe9", "utf-8", "a.txt")
    with pytest.raises(StudyError, match="no encoding called 'ansi-ish'"):
        rows("year,text", encoding="ansi-ish")
    monkeypatch.setattr(sheets, "SAMPLE_BYTES", 64)
    with pytest.raises(StudyError, match=r"t.csv, line 5002: not valid utf_8.*`encoding`"):
        rows(b"year,text\n" + b"1,a\n" * 5000 + b"2,caf\xe9\n")


def rezipped(data, changes):
    old, file = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in changes.items():
                content = content.replace(before, after)
            new.writestr(name, content)
    return file.getvalue()


def test_a_strict_workbook_reads_as_a_usual_one():
    table = [[], [None, "Year", "Text"], [None, 1901, "a"], [], [None, datetime.date(1911, 2, 3), 1.5], [None, 7, True]]
    usual, office, iso = workbook(data=table), b"schemas.openxmlformats.org/", b"purl.oclc.org/ooxml/"
    names = (b"spreadsheetml/2006/main", b"officeDocument/2006/relationships")
    strict = rezipped(usual, {office + name: iso + name.replace(b"2006/", b"") for name in names})
    assert list(sheet(strict, "t.xlsx")) == list(sheet(usual, "t.xlsx")) and len(rows(strict, "t.xlsx")) == 3


def test_an_opendocument_workbook():
    cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'.format
    lines = [
        cell("string", "", "Year") + cell("string", "", "Text"),
        cell("float", 'office:value="1901"', "1.901,00") + cell("string", "", "A café"),
        cell("date", 'office:date-value="1911-02-03"', "03.02.11") + cell("float", 'office:value="1.5"', "1,5"),
    ]
    kinds = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{kind}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"' for kind in kinds)
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    table += '<table:table-row table:number-rows-repeated="1048573"><table:table-cell/></table:table-row>'
    body = f'<office:spreadsheet><table:table table:name="A">{table}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>",
        )
    assert list(sheet(file.getvalue(), "t.ods")) == [
        (2, {"year": "1901", "text": "A café"}),
        (3, {"year": "1911-02-03", "text": "1.5"}),
    ]


def test_a_workbook(capsys):
    table = [["Title"], [], ["Year", "Text"], [1901, "a"], [], [datetime.date(1911, 2, 3), 1.5], [1921]]
    assert list(sheet(workbook(notes=[["About"]], data=table), "T.XLSX")) == [
        (4, {"year": "1901", "text": "a"}),
        (6, {"year": "1911-02-03", "text": "1.5"}),
        (7, {"year": "1921", "text": ""}),
    ]
    assert "only the worksheet 'data'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [(workbook()[:500], "t.xlsx", "not a readable"), (workbook(), "t.xlsx", "empty"), (b"", "t.xls", "as .xlsx")],
    ids=["cut off", "empty", "old"],
)
def test_unreadable_workbooks(data, name, message):
    with pytest.raises(StudyError, match=message):
        rows(data, name)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b'<row r="2"><c r="A2" t="inlineStr"><is><t>%s</t></is></c></row>' % (b"a" * (2 << 20)), "limit of 1 MiB"),
        (b'<row r="2000000000"><c r="A2000000000"><v>1</v></c></row>', "limit of 10,000 cells"),
        (b'<row r="2"><c r="XFD2"><v>1</v></c></row>', "limit of 10,000 cells"),
    ],
    ids=["long cell", "far row", "far column"],
)
def test_a_workbooks_limits_hold_for_what_it_unpacks_to(monkeypatch, row, message):
    monkeypatch.setattr(sheets, "MAX_CELLS", 10_000)
    small, file = zipfile.ZipFile(io.BytesIO(workbook(data=[["text"]]))), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as grown:
        for name in small.namelist():
            grown.writestr(name, small.read(name).replace(b"</row>", b"</row>" + row))
    assert file.tell() < 20_000
    with pytest.raises(StudyError, match=message):
        rows(file.getvalue(), "t.xlsx", max_workbook=1 << 20)


@quick
@given(
    st.lists(st.text('ab é€"\n,;|\t', max_size=12), max_size=5),
    st.sampled_from(sheets.SEPARATORS),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(["year", "text", "id"]),
)
def test_what_a_spreadsheet_writes_is_read_back(texts, separator, encoding, quoting, columns):
    if separator == "\t":  # lines with tabs inside a cell cannot be told from rows
        texts = [text.replace("\t", "") if "\n" in text else text for text in texts]
    table = [{"year": "1900", "text": text, "id": "x"} for text in texts]
    file = io.StringIO()
    writer = csv.DictWriter(file, columns, delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerows(table)
    assert rows(file.getvalue().encode(encoding)) == [row | {"text": row["text"].strip()} for row in table]


@quick
@given(st.lists(st.text('a "', max_size=5), max_size=6), st.sampled_from([1, -1]))
def test_an_unquoted_tsv_keeps_every_row(texts, order):
    lines = [("year", "text"), *((str(year), text) for year, text in enumerate(texts))]
    found = rows("".join("\t".join(line[::order]) + "\n" for line in lines))
    assert [row["year"] for row in found] == [str(year) for year in range(len(texts))]


@quick
@given(st.text(st.characters(exclude_characters="\r\ufeff", codec="utf-8")))
def test_utf8_is_never_taken_for_something_else(text):
    assert decode(text.encode(), None) == text


@quick
@given(st.lists(st.binary(max_size=3) | st.sampled_from([b"text", b"sep=", b",", b"\t", b'"', b"\n", b"\r", b"\0"])))
def test_any_bytes_give_rows_or_a_message(pieces):
    try:
        table = sheet(b"".join(pieces))
        assert all(tuple(row) == table.columns for _, row in table)
    except StudyError as error:
        assert str(error).startswith("t.csv")
