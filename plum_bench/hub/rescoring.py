"""Scores an entry's answers with this version's own scorers, whatever the entry names."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from filelock import FileLock
from huggingface_hub import cached_assets_path

from plum_bench.files import short_hash
from plum_bench.hub.entry_files import entry_files, folder_name
from plum_bench.hub.results import RECORD_SUFFIX, Verification, under
from plum_bench.measures import measures_for, needed_for
from plum_bench.measures.measure import signature_name
from plum_bench.measures.run_scores import with_design
from plum_bench.measures.scoring import Scoring
from plum_bench.measures.table import main_measure
from plum_bench.sources.entry.format import Files, entry_hash
from plum_bench.sources.entry.reading import Entry, Unverifiable
from plum_bench.study.reply import with_earlier
from plum_dataset import Corpus, exact, official
from plum_dataset.parallel import parallel_corpus
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile


@dataclass(frozen=True)
class Rescorer:
    """What the person who checks has chosen: any further corpus, and where to score."""

    corpus: Corpus | None = None
    cluster: str | None = None

    def check_corpus(self, entry: Entry) -> None:
        """Hold the entry against the corpus with its hash, which the scorer takes on trust."""
        wanted = entry.manifest.corpus_hash
        if entry.bundled_corpus():
            return  # Reading the entry did that.
        if entry.manifest.corpus == exact.NAME:
            raise Unverifiable(f"its questions have the hash {wanted}, and today's have another")
        if self.corpus is None and entry.holds_its_corpus():
            return
        if self.corpus is None or self.corpus.hash != wanted:
            source = official.NAME if entry.manifest.corpus == official.NAME else "FOLDER"
            raise Unverifiable(
                f"its corpus has the hash {wanted}, and the bundled one {parallel_corpus().hash}: "
                f"give its own with --corpus {source}"
            )
        entry.check_corpus(self.corpus)

    def scores(
        self,
        entry: Entry,
        profile: Profile,
        rows: Sequence[int],
        measures: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """Score some of an entry's answers. An interrupted job resumes; a finished one is gone."""
        answers = with_earlier(entry.answers.values(), entry.histories)
        scoring = Scoring(profile, self.cluster, measures or needed_for(answers))
        chosen = [answers[row] for row in rows]
        is_whole = len(chosen) == len(answers)
        work: Path = cached_assets_path("plum", "rescoring") / short_hash([entry.hash, is_whole])
        with FileLock(work.with_suffix(".lock")):
            with scoring.resuming_from(work) as scores:
                table = scores.table(chosen, answers)
            shutil.rmtree(work)
        return with_design(chosen, table)

    def moved(self, entry: Entry) -> Files:
        """Return the paths and bytes of the entry under the current signature, with its record."""
        self.check_corpus(entry)
        manifest = entry.manifest.model_copy(update={"signature": todays_signature(entry)})
        scores = self.scores(entry, PROFILES[DEFAULT_PROFILE], range(len(entry.answers)))
        files = entry_files(manifest, entry.answers, entry.histories, scores)
        folder = moved_folder(entry)
        return under(folder, files) | record_of(folder, entry_hash(files), manifest.signature, 0)


def todays_signature(entry: Entry) -> str:
    """Return the signature that the entry would have if it were scored now, by default."""
    return main_measure(entry.scores).signature()


def moved_folder(entry: Entry) -> str:
    """Name the entry's counterpart under the current signature."""
    manifest = entry.manifest.model_copy(update={"signature": todays_signature(entry)})
    return folder_name(manifest, entry.answers)


def own_profile(entry: Entry) -> Profile:
    """Return the built-in profile under which every measure has exactly the entry's signature."""
    profile = PROFILES.get(signature_name(entry.manifest.signature), PROFILES[DEFAULT_PROFILE])
    known = {measure.signature_column: measure.signature() for measure in measures_for(profile)}
    for column in (name for name in entry.scores.columns if name.endswith("signature")):
        ours = known.get(column, "no such measure")
        for claimed in set(entry.scores[column].unique()) - {ours}:
            theirs, own = (
                next((part for part in one.split("|") if part not in other.split("|")), "less")
                for one, other in ((str(claimed), ours), (ours, str(claimed)))
            )
            raise Unverifiable(
                f"its signature has {theirs[:200]}, where this version of PLUM has {own}. "
                "`plum leaderboard --rescore` moves its answers to the current signature"
            )
    return profile


def record_of(folder: str, hash_: str, signature: str, largest_difference: float) -> Files:
    """Return the path and bytes of the record of a full rescoring."""
    record = Verification(
        entry_hash=hash_,
        signature=signature,
        verified=datetime.now(UTC).date().isoformat(),
        plum_bench=version("plum-bench"),
        largest_difference=largest_difference,
    )
    return {folder + RECORD_SUFFIX: (record.model_dump_json(indent=2) + "\n").encode()}
