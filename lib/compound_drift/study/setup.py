"""A study with the command's flags applied, and where its work is done and kept."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from compound_drift.base.cache import Cache
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.base.places import cache_root, located, results_root
from compound_drift.base.settings import Study, explain, read_study, study_file
from compound_drift.base.workers import Workers
from compound_drift.meaning.models import Models
from compound_drift.study.approaches import registry
from compound_drift.study.approaches.transformers.encoders import check_device
from compound_drift.text.language import get_language


class Options(BaseModel):
    """The command's flags, which are also the notebooks' parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    study: str = "demo"
    corpus: Path | None = None
    ratings: tuple[Path, ...] = ()
    language: str | None = None
    out: Path | None = None
    cache: Path | None = None
    seed: int | None = Field(None, ge=0, lt=2**31)
    fold_seed: int | None = Field(None, ge=0, lt=2**31)
    jobs: PositiveInt | None = None
    device: str = "auto"
    scheduler: str | None = None

    @field_validator("study", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    @field_validator("ratings", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return [value] if isinstance(value, str | Path) else value or ()


def _overridden(study: Study, options: Options) -> Study:
    if options.corpus:
        corpus = located(options.corpus).resolve()
        if corpus != study.corpus.path:
            # What a study says about its own text does not hold for another.
            elsewhere = study.corpus.path and study.corpus.path.name == corpus.name
            replaced = study.corpus.package or (study.stored_features and not elsewhere)
            study = study.with_("corpus", path=corpus, package=None).with_("report", quote_corpus=False)
            if replaced:
                study = study.with_("corpus", note="", enriched=False)
        study = study.model_copy(update={"stored_features": None})
    if options.ratings:
        study = study.with_("targets", path=tuple(located(path).resolve() for path in options.ratings), labels="")
        study = study.with_("report", reprint_ratings=False)
    if options.fold_seed is not None:
        study = study.with_("classification", seed=options.fold_seed)
    return study if options.seed is None else study.model_copy(update={"seed": options.seed})


@dataclass(frozen=True)
class Setup:
    options: Options
    study: Study
    cache: Cache
    workers: Workers
    out: Path
    models: Models = field(default_factory=Models)

    @property
    def outputs(self) -> Outputs:
        """The study's files in its folder for results."""
        study = self.study
        inputs = [*study.targets.path, study.corpus.path, study.corpus.metadata, study.stored_features]
        return Outputs(self.out, "study", [path for path in inputs if path])

    @property
    def source_line(self) -> str:
        """Goes wherever a result is shown, so that model-labelled ratings never pass for people's."""
        return ", with ".join(filter(None, (f"Study: {self.study.name}", self.study.targets.labels)))


def set_up(**flags: object) -> Setup:
    """Read a study file, and apply the flags to it. Nothing is computed or written."""
    try:
        options = Options.model_validate(flags)
    except ValidationError as error:
        raise StudyError(f"Bad parameter: {explain(error)}.") from error
    check_device(options.device)
    study = _overridden(registry.checked(read_study(options.study), study_file(options.study)), options)
    study = study.with_("corpus", language=get_language(options.language or study.corpus.language).code)
    cache = Cache(cache_root(options.cache))
    out = located(options.out or results_root() / study.name).resolve()
    return Setup(options, study, cache, Workers(options.jobs, options.scheduler), out)
