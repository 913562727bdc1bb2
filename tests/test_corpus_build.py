"""From a path to a store: which files count, what is refused or reported, and what is cached."""

import gzip
import hashlib
import os
import shutil
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus_files import Text, sentence, stored, texts_of, write_corpus

from compound_drift.base import messages
from compound_drift.base.cache import Cache
from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Corpus, Slice
from compound_drift.base.workers import Workers
from compound_drift.text.corpus import build, files
from compound_drift.text.corpus.build import build_store, input_checksums

TEXTS = [Text(1854, [sentence("The gold/N mine/N .")]), Text(1901, [sentence("A spoon/N .")] * 4)]


def test_stray_files_are_reported(tmp_path, capsys):
    corpus = write_corpus(tmp_path, TEXTS, "ccoha-zip")
    (corpus / "README.txt").write_text("Cleaned in 2020.")
    (corpus / ".DS_Store").write_bytes(b"\0")
    (corpus / "paper.pdf").write_bytes(b"%PDF")
    with zipfile.ZipFile(corpus / "cleaned_1850s.zip", "a") as archive:
        archive.writestr("__MACOSX/._fic_1854_1000000.txt", b"\0\5")
    assert list(texts_of(stored(corpus, tmp_path))) == TEXTS
    said = capsys.readouterr().err
    assert all(name in said for name in ("README.txt", ".DS_Store", "paper.pdf", "__MACOSX"))


def test_a_corpus_unpacked_beside_its_archives_counts_once(tmp_path, capsys):
    corpus = write_corpus(tmp_path, TEXTS, "ccoha-zip")
    shutil.unpack_archive(corpus / "cleaned_1850s.zip", corpus / "unpacked")
    assert list(texts_of(stored(corpus, tmp_path))) == TEXTS
    packed = write_corpus(tmp_path, TEXTS, "vrt-gz")
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    assert list(texts_of(stored(packed.parent, tmp_path))) == TEXTS
    assert capsys.readouterr().err.count("left out as copies") == 2


def test_two_versions_of_coha_are_refused(tmp_path):
    write_corpus(tmp_path / "corpus", TEXTS, "coha-zip")
    write_corpus(tmp_path / "corpus", TEXTS, "ccoha-zip")
    with pytest.raises(StudyError, match="cleaned_1850s.zip.*wlp_1850s_abc.zip.* are two versions of one text"):
        stored(tmp_path / "corpus", tmp_path)


def test_a_folder_of_several_formats_needs_a_choice(tmp_path):
    corpus = tmp_path / "corpus"
    write_corpus(corpus, TEXTS, "txt-zip")
    write_corpus(corpus, TEXTS, "ccoha-zip")
    with pytest.raises(StudyError, match=r"several formats: coha \(.*\) and txt"):
        stored(corpus, tmp_path)
    assert list(texts_of(stored(corpus, tmp_path, format="coha"))) == TEXTS


@pytest.mark.parametrize("name", ["vrt", "conllu"])
def test_the_content_decides_where_the_name_does_not(tmp_path, name):
    path = write_corpus(tmp_path, TEXTS, name).rename(tmp_path / "export.txt")
    assert list(texts_of(stored(path, tmp_path))) == TEXTS


def test_empty_texts_are_counted_and_left_out(tmp_path, capsys):
    corpus = write_corpus(tmp_path, [Text(1700, []), TEXTS[0], Text(1854, []), TEXTS[1]], "ccoha")
    (corpus / "nf_1990_5.txt").touch()
    assert list(texts_of(stored(corpus, tmp_path))) == TEXTS
    assert "left out 3 empty texts" in capsys.readouterr().err
    with pytest.raises(StudyError, match="holds no text"):
        stored(corpus / "fic_1700_1000000.txt", tmp_path)


def test_paths_that_hold_no_corpus(tmp_path):
    corpus = tmp_path / "corpus"
    with pytest.raises(StudyError, match="names no corpus"):
        stored(None, tmp_path)
    with pytest.raises(StudyError, match="corpus: no such file or folder"):
        stored(corpus, tmp_path)
    corpus.mkdir()
    with pytest.raises(StudyError, match="holds no file"):
        stored(corpus, tmp_path)
    (corpus / "books.7z").write_bytes(b"\0" * 512)
    with pytest.raises(StudyError, match="the format of books.7z is unknown.* Unpack any other archive"):
        stored(corpus, tmp_path)


@pytest.mark.parametrize("name", ["ccoha-zip", "vrt-gz", "jsonl-gz"])
def test_a_truncated_archive_is_named_before_any_part_is_read(tmp_path, name):
    corpus = write_corpus(tmp_path, TEXTS, name)
    archive = corpus / "cleaned_1900s.zip" if corpus.is_dir() else corpus
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(StudyError, match=f"{archive.name}: a broken file or archive"):
        stored(corpus, tmp_path)
    assert not {"reading", "tagging"} & {path.name for path in tmp_path.glob("cache/*")}


def test_a_damaged_member_is_named(tmp_path):
    archive = write_corpus(tmp_path, TEXTS, "ccoha-zip") / "cleaned_1850s.zip"
    data = bytearray(archive.read_bytes())
    data[70] ^= 0xFF
    archive.write_bytes(data)
    with pytest.raises(StudyError, match="cleaned_1850s.zip, member fic_1854_1000000.txt: a broken"):
        stored(archive, tmp_path)


def test_a_cached_store_reads_no_file_and_still_answers_for_the_span(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(files, "SETTLED_SECONDS", -1)
    corpus = write_corpus(tmp_path, TEXTS, "ccoha-zip")
    (corpus / "README").touch()
    no_text = "no text lies in the study's years, 1700 to 1799. The corpus runs from 1854 to 1901"
    with pytest.raises(StudyError, match=no_text):
        stored(corpus, tmp_path, Slice(1700, 1799))
    assert not (tmp_path / "cache" / "reading").exists()
    store = stored(corpus, tmp_path)

    capsys.readouterr()
    monkeypatch.setattr(messages, "said", [])
    monkeypatch.delattr(files, "file_digest")
    monkeypatch.delattr(build, "sources_in")
    assert stored(corpus, tmp_path, Slice(1900, 1999)) == store
    said = capsys.readouterr().err
    assert "1 text with 4 tokens, 25.0% of the corpus" in said
    assert "README" in said
    with pytest.raises(StudyError, match=no_text):
        stored(corpus, tmp_path, Slice(1700, 1799))


@pytest.mark.parametrize(("name", "top"), [("1854.txt", b""), ("a.csv", b"year,text\n1854,")])
def test_the_notice_of_an_encoding_is_given_on_a_cached_run_too(tmp_path, capsys, name, top):
    (tmp_path / name).write_bytes(top + b"A caf\xe9.")
    for _ in range(2):
        messages.said.clear()
        assert "café" in set(stored(tmp_path / name, tmp_path).types["form"])
        assert f"{name}, is read as cp1252" in capsys.readouterr().err


def test_a_change_that_keeps_size_and_date_changes_the_store(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SETTLED_SECONDS", -1)
    path = write_corpus(tmp_path, TEXTS, "vrt")
    before, stat = stored(path, tmp_path), path.stat()
    path.write_bytes(path.read_bytes().replace(b"gold", b"coal"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = stored(path, tmp_path)
    assert after.key != before.key
    assert "coal" in set(after.words["lemma"])
    assert input_checksums(Corpus(path=path)) == {"corpus.vrt": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_damaged_pieces_are_made_again(tmp_path):
    corpus = write_corpus(tmp_path, TEXTS, "conllu")
    stored(corpus, tmp_path)
    for pattern in ("store/*/1850.npy", "reading/*/tokens.npy", "survey/*/1.parquet"):
        next((tmp_path / "cache").glob(pattern)).write_bytes(b"damaged")
    assert list(texts_of(stored(corpus, tmp_path))) == TEXTS


def test_a_cache_inside_the_corpus_is_not_part_of_it(tmp_path):
    corpus = write_corpus(tmp_path, TEXTS, "ccoha")
    assert stored(corpus, corpus) == stored(corpus, corpus)


def test_worker_processes_give_the_same_store(tmp_path, monkeypatch):
    monkeypatch.setattr("compound_drift.text.corpus.survey.PART_BYTES", 1)
    corpus = write_corpus(tmp_path, TEXTS, "ccoha-zip")
    assert list(texts_of(build_store(Corpus(path=corpus), None, Cache(tmp_path / "cache"), Workers(2)))) == TEXTS


UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from corpus_files import stored
from compound_drift.base.messages import StudyError

folder = Path(sys.argv[1])
in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + (int(sys.argv[2]) << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sorted(folder.glob("*.*")):
    try:
        print(path.name, stored(path, folder).documents["tokens"].sum())
    except StudyError as error:
        print(error)
"""


def under_a_cap(folder, mebibytes):
    if sys.platform != "linux":
        pytest.skip("needs Linux's limits on a process")
    command = [sys.executable, "-c", UNDER_A_CAP, str(folder), str(mebibytes)]
    return subprocess.run(command, cwd=os.path.dirname(__file__), capture_output=True, text=True, check=True).stdout


def test_a_sound_file_is_not_called_broken_when_memory_runs_out(tmp_path):
    pq.write_table(
        pa.table({"year": [1854] * 4, "text": [letter * (40 << 20) for letter in "abcd"]}), tmp_path / "a.pq"
    )
    (tmp_path / "a.xml.gz").write_bytes(gzip.compress(b"<TEI><text>" + b"<p>a</p>" * (4 << 20) + b"</text></TEI>", 1))
    said = under_a_cap(tmp_path, 100)
    assert "a.pq: there is not enough memory" in said and "a.xml.gz: there is not enough memory" in said


def test_limits_under_a_cap_on_memory_and_time(tmp_path):
    endless = gzip.compress(b"a" * (1 << 22)) * 1024  # a line of 4 GiB
    starts = {
        "1854.txt": b"",
        "a.csv": b"year,text\n1854,",
        "a.jsonl": b'\n{"text": "',
        "a.vrt": b'<text year="1854">\ngold\tNN\tgold\n',
    }
    for name, start in starts.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(start) + endless)
    (tmp_path / "fic_1854_1.txt.gz").write_bytes(gzip.compress(b"gold\tgold\tnn1\n" * 20_000) * 100)
    said = under_a_cap(tmp_path, 1024)
    for expected in (
        "1854.txt.gz: longer than the limit",
        "a.csv.gz, line 2: longer than the limit",
        "a.jsonl.gz, line 2: longer than the limit",
        "a.vrt.gz, line 3: longer than the limit",
        "fic_1854_1.txt.gz 2000000",
    ):
        assert expected in said
