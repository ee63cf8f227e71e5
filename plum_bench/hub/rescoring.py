"""Scores an entry's answers with this version's own scorers, whatever the entry names."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from filelock import FileLock
from huggingface_hub import cached_assets_path

from plum_bench.files import short_hash
from plum_bench.hub.entry.format import Files, entry_hash
from plum_bench.hub.entry.reading import Entry, Unverifiable
from plum_bench.hub.entry.writing import entry_files, folder_name
from plum_bench.hub.results import RECORD_SUFFIX, Verification, under
from plum_bench.run.plan import Key
from plum_bench.run.scoring import profile_name, run_signature, score_answers
from plum_bench.scoring import open_assessor
from plum_dataset import Corpus, official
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
        if wanted == parallel_corpus().hash:
            return  # Reading the entry did that.
        if self.corpus is None or self.corpus.hash != wanted:
            source = official.NAME if entry.manifest.corpus == official.NAME else "FOLDER"
            raise Unverifiable(
                f"its corpus has the hash {wanted}, and the bundled one {parallel_corpus().hash}: "
                f"give its own with --corpus {source}"
            )
        entry.check_corpus(self.corpus)

    def scores(
        self, entry: Entry, profile: Profile, only: Collection[Key] | None = None
    ) -> pd.DataFrame:
        """Score all answers, or `only` some. An interrupted job resumes; a finished one is gone."""
        scorer = open_assessor(profile, self.cluster)
        work: Path = cached_assets_path("plum", "rescoring") / short_hash(
            [entry.hash, scorer.signature, only is None]
        )
        with FileLock(work.with_suffix(".lock")):
            scores = score_answers(entry.answers.values(), scorer, work / "scores.jsonl", only)
            shutil.rmtree(work)
        return scores

    def moved(self, entry: Entry) -> Files:
        """Return the paths and bytes of the entry under the current signature, with its record."""
        self.check_corpus(entry)
        manifest = entry.manifest.model_copy(update={"signature": current_signature(entry)})
        scores = self.scores(entry, PROFILES[DEFAULT_PROFILE])
        files = entry_files(manifest, entry.answers, entry.histories, scores)
        folder = moved_folder(entry)
        return under(folder, files) | record_of(folder, entry_hash(files), manifest.signature, 0)


def current_signature(entry: Entry) -> str:
    """Return the signature that the entry's answers would have if they were scored today."""
    return run_signature(PROFILES[DEFAULT_PROFILE].signature(), entry.manifest.corpus_hash)


def moved_folder(entry: Entry) -> str:
    """Name the entry's counterpart under the current signature."""
    manifest = entry.manifest.model_copy(update={"signature": current_signature(entry)})
    return folder_name(manifest, entry.answers)


def own_profile(entry: Entry) -> Profile:
    """Return the built-in profile that has exactly the entry's signature."""
    claimed = entry.manifest.signature
    profile = PROFILES.get(profile_name(claimed), PROFILES[DEFAULT_PROFILE])
    ours = run_signature(profile.signature(), entry.manifest.corpus_hash)
    if claimed != ours:
        theirs, own = (
            next((part for part in one.split("|") if part not in other.split("|")), "less")
            for one, other in ((claimed, ours), (ours, claimed))
        )
        raise Unverifiable(
            f"its signature has {theirs}, where this version of PLUM has {own}. "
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
