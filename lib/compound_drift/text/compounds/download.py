"""The published human ratings, which carry no licence and so cannot ship with the package."""

from pathlib import Path

from compound_drift.base.cache import file_digest
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.places import ratings_folder

BASE_URL = "https://raw.githubusercontent.com/prajitdhar/Compounding/189b343e76d16c585bf5d013ef28ad4551f67fe9/data/"
SHA256 = {
    "MeanAndDeviations.clean.txt": "7554f410a4898bd5c49ea42a3514751d234d37a7968da4c1af17c9bed055a516",
    "compounds90.txt": "69b792fb42c116d081c547fb86f810ede201eb5187b12b26949bc7c2667bad46",
    "compounds_ext.txt": "963264a4cd121e995f9f5f33ec4d20d7aacd65e3417d7d631f3c6c6b1e7c5808",
}
TIMEOUT = 5  # seconds of silence


class RatingsUnavailable(StudyError):
    """The published ratings are not on this machine and were not downloaded."""


def downloaded_files(cache_root: Path, download: bool) -> list[Path]:
    """The published files, fetched first if they are missing and `download` allows it."""
    # Apart from the user's own copies, among which half a download would pass for all of it.
    folder = cache_root / "ratings-download"
    paths = [folder / name for name in SHA256]
    missing = [path.name for path in paths if not (path.is_file() and file_digest(path) == SHA256[path.name])]
    if missing and not download:
        raise _unavailable("")
    for name in missing:
        import pooch

        notice(f"Downloading the published ratings from {BASE_URL}")
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.retrieve(
                BASE_URL + name, SHA256[name], name, folder, downloader=pooch.HTTPDownloader(timeout=TIMEOUT)
            )
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP status {status}" if status else error.strerror or "no connection"
            raise _unavailable(f", and {name} could not be downloaded ({cause})") from error
        except ValueError as error:
            raise _unavailable(f", and the download of {name} has the wrong checksum") from error
    return paths


def _unavailable(cause: str) -> RatingsUnavailable:
    return RatingsUnavailable(
        f"The human ratings are not on this machine{cause}. Get {', '.join(SHA256)} from {BASE_URL} and put them in "
        f"{ratings_folder()}, or name them with --ratings. For values without outlying raters, add "
        "en.filtered.csv and en-extra.filtered.csv from release 2 at pageperso.lis-lab.fr/carlos.ramisch."
    )
