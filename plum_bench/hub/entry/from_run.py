"""Checks that a run is whole and scored, and makes its entry."""

from collections import Counter

import pandas as pd

from plum_bench.hub.entry import format as fmt
from plum_bench.hub.entry import privacy
from plum_bench.hub.entry.reading import histories_hash
from plum_bench.hub.entry.writing import entry_files, folder_name
from plum_bench.run.folder import RunFolder
from plum_bench.run.guards import answers_past_limit
from plum_bench.run.journal import Line, read_lines, read_replies
from plum_bench.run.plan import KEY_FIELDS, Key, Selection, key_of, name_rows, plan
from plum_bench.run.record import RunRecord, read_record
from plum_bench.run.review import review
from plum_bench.run.score_table import read_scores
from plum_bench.run.scoring import answer_hash, score_journal
from plum_dataset import Corpus, PlumError, Prompt, official, open_corpus, parallel

_NAMED_CORPORA = (parallel.NAME, official.NAME)


def entry_of_run(
    folder: RunFolder, name: str | None, corpus_source: str | None
) -> tuple[str, fmt.Files]:
    """Return the entry's folder name and its files."""
    if not folder.record.exists():
        raise PlumError(f"{folder.path} is not a run: give a folder that `plum run` wrote")
    record = read_record(folder.record)
    answers, histories = read_replies(folder.responses), read_replies(folder.histories)
    _check_whole(_corpus_of(record, corpus_source), answers, histories)
    if dropped := review(histories | answers, record).dropped:
        keys = [key_of(line) for line, reason in dropped if reason == dropped[0][1]]
        raise PlumError(f"{name_rows(keys)}: {dropped[0][1]}. The same `plum run` asks again")
    scores = read_scores(folder.scores)
    _check_scored(folder, answers, scores)
    privacy.check_replies(record, [*histories.values(), *answers.values()])
    extra_body = privacy.public_value(record.settings.extra_body)
    manifest = fmt.Manifest(
        format_version=1,
        name=privacy.public_name(record, name),
        provider=record.model.partition(":")[0],
        identity=privacy.public_identity(record, answers.values()),
        protocol=record.protocol,
        settings=record.settings.model_copy(update={"extra_body": extra_body}),
        temperature_sent="temperature" in (record.sent or {}),
        answers_past_limit=answers_past_limit(answers.values(), record.settings),
        corpus=record.corpus.name if record.corpus.name in _NAMED_CORPORA else "custom",  # type: ignore[arg-type]
        corpus_hash=record.corpus.hash,
        histories_hash=histories_hash(histories),
        signature=scores["signature"].iloc[0],
        generated=max(line["created"] for line in answers.values())[:10],
    )
    return folder_name(manifest, answers), entry_files(manifest, answers, histories, scores)


def _corpus_of(record: RunRecord, source: str | None) -> Corpus:
    name = record.corpus.name
    if source is None and name not in _NAMED_CORPORA:
        raise PlumError(f"the run is on the corpus {name}: give its folder with --corpus")
    corpus = open_corpus(source or name)
    if corpus.hash != record.corpus.hash:
        raise PlumError(
            f"the run's corpus has the hash {record.corpus.hash}, and {corpus.name} has "
            f"{corpus.hash}: give the run's own with --corpus"
        )
    return corpus


def _check_whole(corpus: Corpus, answers: dict[Key, Line], histories: dict[Key, Line]) -> None:
    repeats = 1 + max((repeat for _, _, repeat in answers), default=0)
    jobs = plan(corpus, Selection(repeats=repeats))
    replies = histories | answers
    missing = [job for job in jobs if job.key not in replies]
    if not missing:
        return
    prompts = [job.asked for job in missing if isinstance(job.asked, Prompt)]
    by_language = ", ".join(
        f"{n:,} in {k}" for k, n in Counter(p.language for p in prompts).items()
    )
    keys = [job.key for job in sorted(missing, key=lambda job: not job.is_answer)]
    raise PlumError(
        f"the run is partial: {len(prompts):,} of {sum(job.is_answer for job in jobs):,} answers "
        f"({by_language or 'none'}) and {len(missing) - len(prompts):,} history replies are "
        f"missing: {name_rows(keys)}. Run it again without --language, --category, --history or "
        f"--topics{f', and with --repeats {repeats}' * (repeats > 1)}"
    )


def _check_scored(folder: RunFolder, answers: dict[Key, Line], scores: pd.DataFrame) -> None:
    scored = {tuple(key) for key in scores[list(KEY_FIELDS)].itertuples(index=False)}
    journal = read_lines(score_journal(folder, scores["signature"].iloc[0]))
    stale = [
        key
        for key, line in answers.items()
        if key not in scored or (key in journal and journal[key]["answer"] != answer_hash(line))
    ]
    if unscored := sorted([*stale, *(scored - answers.keys())]):
        raise PlumError(
            f"{folder.scores} is out of date for {name_rows(unscored)}: "
            "the same `plum run` scores what has changed"
        )
