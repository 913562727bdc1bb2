import csv
import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base import settings as study
from compound_drift.base.messages import StudyError
from compound_drift.base.places import ratings_folder
from compound_drift.text.compounds import download, ratings
from compound_drift.text.compounds.download import RatingsUnavailable
from compound_drift.text.compounds.names import Target
from compound_drift.text.compounds.ratings import read_targets

SHARED = Path(__file__).resolve().parents[2] / "shared/data/ratings"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the human ratings are not in ../shared")
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PUBLISHED = study.Targets(published_ratings=True)
PINNED = download.SHA256
COLUMNS = ["compound_mean", "compound_sd", "modifier_mean", "modifier_sd", "head_mean", "head_sd"]

# Invented values, in the publishers' layouts.
REDDY = (
    "#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean Cpd_std mean1*mean2\n"
    "tea-n cosy-n\t1.0 0.1 2.0 0.2 3.0 0.3 2.0\n"
)
UNFILTERED = (
    "compound_lemma\tcompound_lemmapos\tcompositionality\tavgHead\tstdevHead\tavgModifier\tstdevModifier\t"
    "stdevHeadModifier\tequivalents\n"
    'moon_boot\tmoon/NOUN_boot/NOUN\t3\t2\t0.2\t1\t0.1\t0.3\t"shoe(7);null(1)\n'
    'blue_moon\tblue/ADJ_moon/NOUN\t1\t1\t0\t1\t0\t0\trare"\n'
)
FILTERED = (
    "compound_lemma\tcompound_lemmapos\tavgHead\tstdevHead\tavgModifier\tstdevModifier\tcompositionality\t"
    "stdevHeadModifier\n"
    "moon_boot\tmoon/a_boot/n\t2.5\t0.25\t1.5\t0.15\t3.5\t0.35\n"
    "blue_moon\tblue/a_moon/n\t1\t0\t1\t0\t1\t0\n"
)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No local copy of the ratings, and no address to download from."""
    monkeypatch.setattr(download, "BASE_URL", "nowhere/")
    monkeypatch.setattr(study, "HOME", tmp_path / "installed/home")
    write(study.HOME / "data/studies/open.toml", '[targets]\npublished_copy = "../../../copy/ratings.tsv"')
    (tmp_path / "desk/work").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "desk/work")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def from_paths(*paths):
    return read_targets(study.Targets(path=paths), Path("cache"))


def read(files):
    files = files if isinstance(files, dict) else {"r.csv": files}
    return from_paths(*(write(Path(name), text) for name, text in files.items()))


def values(found):
    return {name: row.dropna().to_dict() for name, row in found.table.iterrows()}


@pytest.mark.parametrize(
    "text",
    [
        "compound,compound_mean,head_mean\ngold mine,1.25,-20\ncafé society,300,\n",
        "\ufeffMy ratings;;\r\n\r\nCompound;Compound Mean;HEAD-MEAN\r\nGold-Mine;1,25;-20\r\n;;\r\nCafé_society;300;NA",
        'head_mean,id,compound,compound_mean\n−20,1,gold\xa0mine\u200b,"1,25"\nn/a,2,cafe\u0301 society,3e2\n',
        "compound\tcompound_mean\thead_mean\ngold mine\t1.25\t-20\ncafé society\t300\t\n".encode("utf-16"),
        "compound;compound_mean;head_mean\ngold mine;1,25;-20\ncafé society;300;\nGrand total;301;-20".encode("cp1252"),
        "compound,compound_mean,head_mean\ngold mine,1.25,-20\n" * 2 + "café society,300,\n",
        "compound,compound_mean,head_mean,noun_noun\ngold mine,1.25,-20,1\ncafé society,300,,TRUE\nin the red,x,,0\n",
    ],
)
def test_a_plain_table_however_it_was_saved(text):
    found = read(text)
    assert [target.name for target in found.targets] == ["café society", "gold mine"]
    assert values(found) == {
        "café society": {"compound_mean": 300},
        "gold mine": {"compound_mean": 1.25, "head_mean": -20},
    }
    assert list(found.table.index) == ["café society", "gold mine"]
    assert found.table.index.name == "compound"
    assert found.table.dtypes.to_dict() == dict.fromkeys(COLUMNS, float)
    assert found.checksums == {"r.csv": hashlib.sha256(Path("r.csv").read_bytes()).hexdigest()}
    assert found.version == "The ratings in r.csv."


def test_a_workbook():
    book = openpyxl.Workbook()
    for row in [["Ratings"], ["Compound", "Head mean", "noun_noun"], ["gold mine", 1.5, True], ["red tape", 1, False]]:
        book.active.append(row)
    book.save("r.xlsx")
    assert values(from_paths(Path("r.xlsx"))) == {"gold mine": {"head_mean": 1.5}}


@pytest.mark.parametrize("top", ["", "compound\n", "Noun compounds\n\n", "# mine, of 2024\n"])
def test_a_bare_list(top):
    found = read(top + "null set\n\nGold-mine\ngold_mine\n")
    assert found.targets == (Target("gold mine"), Target("null set"))
    assert list(found.table.columns) == COLUMNS and found.table.isna().all(axis=None)
    assert "without ratings" in found.version


def test_other_spellings():
    found = read('compound,spellings\nlabour union,"Labor-Union; labour union, labor unione"\ngold mine\n')
    assert found.targets == (Target("gold mine"), Target("labour union", ("labor union", "labor unione")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gold mine\ncredit card company\n", "r.csv, line 2: 'credit card company' has 3 words"),
        ("gold mine\nacid test,3\n", "r.csv, line 2: 'acid test,3' holds ','"),
        ("gold mine\n#REF!\n", "line 2: '#REF!' holds '#'"),
        ("x " + "y" * 300, "line 1: .* too long"),
        ("word;rating\ngold mine;3\n", "line 1: several cells, but no header names a column `compound`"),
        ("word;head_mean\ngold mine;3\n", "no column is called `compound`"),
        ("compound,head_mean\na b,1\nc d,1\nA-B,2\n", "r.csv, line 4: 'a b' has the head_mean 2, but 1 on line 2"),
        ("compound,head_mean\na b,high\n", "r.csv, line 2: head_mean is 'high', which is no number"),
        ("compound,head_mean\na b,1e999\n", "line 2: .* no number"),
        ("compound,head_mean\na b,1_0\n", "line 2: .* no number"),
        ("compound,head_mean\na b,1,5\n", "line 2: 3 cells"),
        ("compound;head_mean\na b;2.5\nc d;1,250\n", "line 3: .* a decimal or thousands"),
        ("compound,head_mean,head_sd\na b,1,-1\n", "line 2: .* cannot be negative"),
        ("compound,head_mean\n,1\n", "line 2: the row names no compound"),
        ("compound,noun_noun\na b,2\n", "line 2: noun_noun is '2'"),
        ("compound,spellings\nlabor union,\nlabour union,labor union\n", "line 3: .* spelling 'labor union' .*line 2"),
        ("car pet\ncarp et\n", "line 2: 'carp et' shares the spelling"),
        ("", "r.csv: lists no"),
        ("compound,noun_noun\nred tape,0\n", "r.csv: lists no"),
        (REDDY.replace(" 0.2", ""), "line 2: 6 numbers"),
        (FILTERED.replace("avgHead", "x"), "lacks avghead"),
    ],
)
def test_faults_name_the_file_and_the_place(text, message):
    with pytest.raises(StudyError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        ("modifer_mean", "modifier_mean"),
        ("HeadMean", "head_mean"),
        ("avg head", "head_mean"),
        ("head", "head_mean"),
        ("Head mean (0-5)", "head_mean"),
        ("rating", "compound_mean"),
        ("compositionality", "compound_mean"),
        ("head_std", "head_sd"),
        ("nounnoun", "noun_noun"),
    ],
)
def test_a_slip_in_a_columns_name_does_not_switch_ratings_off(column, meant):
    with pytest.raises(StudyError, match=f"looks like `{meant}`"):
        read(f"compound,{column}\ngold mine,1\n")


def test_other_columns_are_allowed(capsys):
    found = read("compound,compound_mean,compound_id,compound_n,head,spelling\ngold mine,1,2,3,mine,open\n")
    assert values(found) == {"gold mine": {"compound_mean": 1}}
    said = capsys.readouterr().err
    assert "compound_id, compound_n are not used" in said and "spelling" not in said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("My compounds\ngold mine\n", "'my compounds' is taken as a compound"),
        ("compound,spelling\nlabour union,labor union\n", "`spelling` is ignored"),
        ("compound,head_mean\na b,1\nc d,\n", "1 of 2 compounds have no head_mean"),
        ("compound,noun_noun\na b,1\nc d,\n", "1 of 2 rows are left out"),
        (FILTERED, "tags every modifier as an adjective"),
    ],
)
def test_notices(text, said, capsys):
    read(text)
    assert said in capsys.readouterr().err


def test_files_complete_one_another_but_must_agree():
    files = {"a/r.csv": "compound,head_mean\na b,1\n", "b/r.csv": "compound,compound_mean\na b,2\n", "c.txt": "c d"}
    found = read(files)
    assert values(found) == {"a b": {"compound_mean": 2, "head_mean": 1}, "c d": {}}
    assert len(found.checksums) == 3
    with pytest.raises(StudyError, match="d.csv, line 2: 'a b' has the head_mean 3, but 1 in a/r.csv, line 2"):
        read(files | {"d.csv": "compound,head_mean\na b,3\n"})


def test_folders_and_missing_files(monkeypatch):
    for name in ["README.txt", "~$r.xlsx", ".hidden.csv", "paper.pdf"]:
        write(Path("folder", name), "not a table at all")
    with pytest.raises(StudyError, match="holds no table"):
        from_paths(Path("folder"))
    write(Path("folder/R.CSV"), "gold mine")
    assert from_paths(Path("folder")).targets == (Target("gold mine"),)
    with pytest.raises(StudyError, match="absent.csv: no such file"):
        from_paths(Path("absent.csv"))
    with pytest.raises(StudyError, match="names no compounds"):
        from_paths()
    monkeypatch.setattr(ratings, "MAX_BYTES", 5)
    with pytest.raises(StudyError, match="larger than the limit"):
        from_paths(Path("folder"))


@pytest.mark.parametrize("reddy", [REDDY, REDDY.replace(" ", "\t").replace("-n\tc", "-n c")])
def test_the_publishers_layouts(reddy):
    found = read({"reddy.txt": reddy, "cordeiro.txt": UNFILTERED})
    row = dict(zip(COLUMNS, [3, 0.3, 1, 0.1, 2, 0.2], strict=True))
    assert values(found) == {"moon boot": row, "tea cosy": row}
    assert "unfiltered for 1 " in found.version


@pytest.mark.parametrize("order", [1, -1])
def test_filtered_values_override_unfiltered_ones(order, capsys):
    found = read(dict([("en.unfiltered.csv", UNFILTERED), ("en.filtered.csv", FILTERED)][::order]))
    assert values(found) == {"moon boot": dict(zip(COLUMNS, [3.5, 0.35, 1.5, 0.15, 2.5, 0.25], strict=True))}
    assert "place of unfiltered ones for 1 of 1" in capsys.readouterr().err
    with pytest.raises(StudyError, match="'filtered' back in the name"):
        read({"a.csv": UNFILTERED, "b.csv": FILTERED})


@needs_shared
def test_the_published_files_name_the_papers_210():
    paper, originals = from_paths(SHARED / "ratings.tsv"), from_paths(SHARED / "original")
    assert len(paper.targets) == 210 and originals.targets == paper.targets
    assert "as the 2025 paper uses them" in paper.version and "not the 2025 paper's" in originals.version
    assert PINNED.items() <= originals.checksums.items()
    source = pd.read_csv(SHARED / "ratings.tsv", sep="\t", index_col="compound").source
    reddy = source.index[source.eq("reddy2011")]
    assert (originals.table - paper.table).loc[reddy].abs().max(axis=None) < 1e-4
    assert originals.table.corrwith(paper.table).min() > 0.8


@pytest.mark.parametrize("folder", ["installed/copy", "cache/ratings"])
def test_a_local_copy_comes_before_the_download(tmp_path, folder, capsys):
    write(tmp_path / folder / "ratings.tsv", "compound\thead_mean\na b\t1\n")
    assert values(read_targets(PUBLISHED, tmp_path / "cache")) == {"a b": {"head_mean": 1}}
    assert folder in capsys.readouterr().err


def test_a_study_names_its_copy_of_the_published_ratings(tmp_path):
    write(tmp_path / "mine/copy.tsv", "compound\thead_mean\na b\t1\n")
    path = write(tmp_path / "mine/study.toml", '[targets]\npublished_ratings = true\npublished_copy = "copy.tsv"')
    assert values(read_targets(study.read_study(path).targets, tmp_path / "cache")) == {"a b": {"head_mean": 1}}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves two invented files on loopback, as the pinned download."""
    files = {"reddy.txt": REDDY, "cordeiro.txt": UNFILTERED}
    for name, text in files.items():
        write(tmp_path / "served" / name, text)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            self.server.asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as http:
        http.asked = []
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{http.server_port}/")
        monkeypatch.setattr(download, "SHA256", {n: hashlib.sha256(t.encode()).hexdigest() for n, t in files.items()})
        yield http
        http.shutdown()


def test_the_download_is_made_once_and_mended(server, tmp_path, capsys):
    cache = tmp_path / "cache"
    with pytest.raises(RatingsUnavailable):
        read_targets(PUBLISHED, cache, download=False)
    assert server.asked == []
    found = read_targets(PUBLISHED, cache)
    assert found.targets == (Target("moon boot", noun_noun=True), Target("tea cosy", noun_noun=True))
    assert found.checksums == download.SHA256
    assert "not the 2025 paper's own filtered table" in capsys.readouterr().err
    assert read_targets(PUBLISHED, cache, download=False).table.equals(found.table)
    write(cache / "ratings-download/reddy.txt", "damaged")
    assert read_targets(PUBLISHED, cache).table.equals(found.table)
    assert server.asked == ["/reddy.txt", "/cordeiro.txt", "/reddy.txt"]


def test_half_a_download_does_not_pass_for_all(server, tmp_path):
    write(tmp_path / "served/cordeiro.txt", FILTERED)
    with pytest.raises(RatingsUnavailable, match="cordeiro.txt has the wrong checksum"):
        read_targets(PUBLISHED, tmp_path / "cache")
    (tmp_path / "served/cordeiro.txt").unlink()
    with pytest.raises(RatingsUnavailable, match="404"):
        read_targets(PUBLISHED, tmp_path / "cache")


def test_offline_the_message_says_what_to_put_where(server, tmp_path, monkeypatch):
    server.shutdown()  # it still listens, but never answers
    monkeypatch.setattr(download, "TIMEOUT", 0.05)
    with pytest.raises(RatingsUnavailable, match="no connection.*Get reddy.txt, cordeiro.txt from") as caught:
        read_targets(PUBLISHED, tmp_path / "cache")
    assert f"put them in {ratings_folder()}" in str(caught.value)
    shutil.copytree(tmp_path / "served", ratings_folder())
    shutil.rmtree(tmp_path / "cache")
    assert len(read_targets(PUBLISHED, tmp_path / "cache").targets) == 2


def test_ratings_that_were_kept_in_the_cache_are_found_with_a_word_on_where_they_would_last(server, tmp_path, capsys):
    shutil.copytree(tmp_path / "served", tmp_path / "cache" / "ratings")
    assert len(read_targets(PUBLISHED, tmp_path / "cache").targets) == 2 and server.asked == []
    assert f"Move them to {ratings_folder()}" in capsys.readouterr().err


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("ratings") / "r.csv"


@quick
@given(
    table=st.dictionaries(
        st.tuples(st.text("aeé", min_size=3, max_size=3), st.sampled_from(["null", "nan", "mine"])),
        st.floats(allow_nan=False, allow_infinity=False),
        min_size=1,
    ),
    separator=st.sampled_from("\t;,|"),
    mark=st.sampled_from(".,"),
    joint=st.sampled_from([" ", "-", "_", "  "]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_saved_table_gives_back_its_ratings(scratch, table, separator, mark, joint, case, encoding):
    with scratch.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([["A title"], [], [case("compound"), case(f"head{joint}mean")]])
        writer.writerows([case(joint.join(words)), str(mean).replace(".", mark)] for words, mean in table.items())
    assert list(from_paths(scratch).table.head_mean.items()) == sorted((" ".join(w), m) for w, m in table.items())


@quick
@given(
    header=st.lists(st.sampled_from(["compound", "head_mean", "spellings", "noun_noun", "cpd_mean", ""]), max_size=3),
    lines=st.lists(st.lists(st.sampled_from(["a b", "1", "", '"', "1,5", "#"]) | st.text(max_size=3), max_size=3)),
)
def test_any_table_gives_targets_or_a_message(scratch, header, lines):
    write(scratch, "\n".join(map(";".join, [header, *lines])))
    try:
        assert {len(words) for target in from_paths(scratch).targets for words in target.spellings} <= {1, 2}
    except StudyError as error:
        assert str(error).startswith(str(scratch))
