"""Checks that a run is whole and scored, and makes its entry."""

from collections import Counter

from plum_bench.generate.review import Replies, review
from plum_bench.hub import privacy
from plum_bench.hub.entry_files import entry_files, folder_name
from plum_bench.measures.table import main_measure
from plum_bench.sources.entry import format as fmt
from plum_bench.sources.entry.reading import histories_hash
from plum_bench.sources.run import current_scores
from plum_bench.study.answer import KEY_FIELDS
from plum_bench.study.plan import whole_grid
from plum_bench.study.reply import answers_past_limit
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import RunRecord
from plum_bench.wording import name_rows
from plum_dataset import Corpus, PlumError, Prompt, exact, official, open_corpus, parallel

_CUSTOM = "custom"


def entry_of_run(
    folder: RunFolder, name: str | None, corpus_source: str | None
) -> tuple[str, fmt.Files]:
    """Return the entry's folder name and its files."""
    record, answers, histories = folder.read_record(), folder.answers(), folder.turns()
    corpus = _corpus_of(record, corpus_source, any(answer.frame for answer in answers.values()))
    # An entry on `exact` leaves out any histories, which its protocol does not have.
    answers = {key: one for key, one in answers.items() if one.history in corpus.histories}
    histories = {key: one for key, one in histories.items() if one.history in corpus.histories}
    replies: Replies = {**histories, **answers}
    _check_whole(record, corpus, replies, {answer.language for answer in answers.values()})
    scores = current_scores(folder, answers, folder.scores)
    scores = scores[scores["history"].isin(corpus.histories)]
    if unscored := answers.keys() - set(scores[list(KEY_FIELDS)].itertuples(index=False)):
        raise PlumError(
            f"{folder.scores} is out of date for {name_rows(sorted(unscored))}: "
            "`plum rescore` scores what has changed"
        )
    privacy.check_replies(record, replies.values())
    extra_body = privacy.public_value(record.settings.extra_body)
    manifest = fmt.Manifest(
        format_version=fmt.FORMAT_VERSION,
        name=privacy.public_name(record, name),
        provider=record.model.partition(":")[0],
        identity=privacy.public_identity(record, answers.values()),
        protocol=record.protocol,
        settings=record.settings.model_copy(update={"extra_body": extra_body}),
        temperature_sent="temperature" in (record.sent or {}),
        answers_past_limit=answers_past_limit(answers.values(), record.settings),
        corpus=_public_corpus(record),  # type: ignore[arg-type]
        corpus_hash=record.corpus.hash,
        histories_hash=histories_hash(histories),
        signature=scores[main_measure(scores).signature_column].iloc[0],
        generated=max(answer.created for answer in answers.values())[:10],
    )
    return folder_name(manifest, answers), entry_files(manifest, answers, histories, scores)


def _public_corpus(record: RunRecord) -> str:
    name = record.corpus.name
    if name == exact.name_for(record.settings.seed):
        return exact.NAME
    return name if name in (parallel.NAME, official.NAME) else _CUSTOM


def _corpus_of(record: RunRecord, source: str | None, has_frames: bool) -> Corpus:
    name, public = record.corpus.name, _public_corpus(record)
    if has_frames and public != exact.NAME:
        raise PlumError(
            f"the run is on {name}, and the board takes no questions or tones of your own: "
            "run --corpus parallel or exact for it"
        )
    if source is None and public == _CUSTOM:
        raise PlumError(f"the run is on the corpus {name}: give its folder with --corpus")
    corpus = open_corpus(source or public, record.settings.seed)
    if corpus.hash != record.corpus.hash:
        raise PlumError(
            f"the run's corpus has the hash {record.corpus.hash}, and {corpus.name} has "
            f"{corpus.hash}: give the run's own with --corpus, or run it again on today's"
        )
    return corpus


def _check_whole(record: RunRecord, corpus: Corpus, replies: Replies, languages: set[str]) -> None:
    repeats = 1 + max((repeat for _, _, repeat in replies), default=0)
    jobs = whole_grid(corpus, repeats, languages)
    if missing := [job for job in jobs if job.key not in replies]:
        prompts = [job.asked for job in missing if isinstance(job.asked, Prompt)]
        counts = Counter(prompt.language for prompt in prompts)
        by_language = ", ".join(f"{count:,} in {code}" for code, count in counts.items())
        keys = [job.key for job in sorted(missing, key=lambda job: not job.is_answer)]
        more = f", and with --repeats {repeats}" if repeats > 1 else ""
        raise PlumError(
            f"the run is partial: {len(prompts):,} of {sum(job.is_answer for job in jobs):,} "
            f"answers ({by_language or 'none'}) and {len(missing) - len(prompts):,} history "
            f"replies are missing: {name_rows(keys)}. Each language of an entry must be "
            f"whole, so run it again without --category, --history or --topics{more}"
        )
    if dropped := review(replies, record, jobs).dropped:
        keys = [reply.key for reply, reason in dropped if reason == dropped[0][1]]
        raise PlumError(f"{name_rows(keys)}: {dropped[0][1]}. The same `plum run` asks again")
