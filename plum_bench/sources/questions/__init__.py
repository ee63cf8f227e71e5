"""Makes a corpus of what `--corpus` and `--tones` name."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from plum_bench.sources.questions import hub
from plum_bench.sources.questions.asking import Asking
from plum_bench.sources.questions.layout import could_be_header
from plum_bench.sources.questions.quiz import Quiz, read_quiz
from plum_bench.sources.questions.toned import toned_prompts
from plum_bench.sources.questions.tones import read_frames
from plum_bench.sources.tables.formats import read_table
from plum_bench.sources.tables.formats.table import Hints, from_frame
from plum_bench.wording import counted, listed
from plum_dataset import LANGUAGES, Corpus, PlumError, exact, open_corpus
from plum_dataset.errors import placed
from plum_dataset.frames import Frame, bundled_frames
from plum_dataset.questions import Question, framed, spread_order
from plum_dataset.terms import TONE_FREE, TONES, language_name

Note = Callable[[str], None]

_TABLES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


def corpus_for(source: str | Path | pd.DataFrame, asking: Asking, note: Note) -> Corpus:
    """Read and check all that is to be asked. `note` is told how a table was understood."""
    for given in (source, asking.tones):
        if not isinstance(given, str | Path | pd.DataFrame | None):
            raise PlumError(f"cannot read a {type(given).__name__}: give a path or a DataFrame")
    if isinstance(source, pd.DataFrame):
        name, where, revision, table = "questions", "the table", None, from_frame(source)
    elif str(source).startswith(hub.PREFIX):
        dataset = hub.load(str(source), asking.split, asking.before)
        name, where, revision, table = dataset.name, str(source), dataset.revision, dataset.table
        asking = replace(asking, language_hint=dataset.config)
        note(f"{source}: the split {dataset.split!r}, at revision {revision}.")
    elif (path := Path(source).expanduser()).is_file() or path.suffix.lower() in _TABLES:
        hints = Hints(lambda names: could_be_header(names, asking), asking.encoding, asking.sheet)
        name, where, revision, table = path.name, str(path), None, read_table(path, hints)
    else:
        return _of_plums(source, asking)
    with placed(where):
        quiz = read_quiz(table, asking)
        for line in [*quiz.notes, *table.notes]:
            note(f"{where}: {line}")
        if quiz.tones:
            return _as_it_is(name, revision, quiz, asking)
    frames = _frames(quiz.questions, asking)
    with placed(where):
        _check_frames(quiz, frames, asking.languages)
    return replace(_in_frames(name, quiz.questions, frames, asking), revision=revision)


def _of_plums(source: str | Path, asking: Asking) -> Corpus:
    if asking.columns or asking.split or asking.sheet:
        raise PlumError(f"the options for columns are for a table of questions, not for {source}")
    corpus = open_corpus(source, asking.seed)
    if asking.tones is None and asking.instruction is None:
        return corpus
    if source == exact.NAME:
        questions: Sequence[Question] = exact.exact_questions(asking.seed)
    else:
        bare = (one for one in corpus.prompts if one.category == TONE_FREE)
        questions = [
            Question(one.language, one.number, one.prompt, domain=one.domain) for one in bare
        ]
    own = _in_frames(f"{corpus.name}-reframed", questions, _frames(questions, asking), asking)
    return replace(own, revision=corpus.revision, order=tuple(corpus.topic_order()))


def _frames(questions: Sequence[Question], asking: Asking) -> list[Frame]:
    """A user's frames replace the bundled ones: in their languages, or in all if tones differ."""
    if asking.tones is None:
        return list(bundled_frames())
    languages = list(dict.fromkeys(question.language for question in questions))
    own = read_frames(asking.tones, [*asking.languages] or languages, asking.encoding)
    if not {frame.category for frame in own} <= set(TONES):
        return own
    covered = {frame.language for frame in own}
    return own + [frame for frame in bundled_frames() if frame.language not in covered]


def _check_frames(quiz: Quiz, frames: Sequence[Frame], chosen: Sequence[str]) -> None:
    covered = {frame.language for frame in frames}
    counts = Counter(question.language for question in quiz.questions)
    for question, place in zip(quiz.questions, quiz.places, strict=True):
        language = question.language
        if language not in covered and (not chosen or language in chosen):
            others = ",".join(one for one in counts if one in covered)
            raise PlumError(
                f"{place}: there are no frames in {language_name(language)}, the language of "
                f"{counted(counts[language], 'question')}: give some with --tones FILE"
                + (f", or leave those out with --language {others}" if others else "")
            )


def _in_frames(
    name: str, questions: Sequence[Question], frames: Sequence[Frame], asking: Asking
) -> Corpus:
    covered = {frame.language for frame in frames}
    if not (askable := [question for question in questions if question.language in covered]):
        languages = listed(sorted(map(language_name, covered - set(LANGUAGES) or covered)))
        raise PlumError(f"the frames are in {languages}, and none of the questions is")
    most = max(frame.number for frame in frames if frame.language == askable[0].language)
    numbers = list(dict.fromkeys(question.number for question in askable))
    prompts = framed(askable, frames, asking.seed, asking.instruction)
    return Corpus(name, prompts, histories=("RAW",), order=spread_order(numbers, most, asking.seed))


def _as_it_is(name: str, revision: str | None, quiz: Quiz, asking: Asking) -> Corpus:
    if asking.tones is not None:
        raise PlumError('it has tones of its own: leave out --tones, or give --tone-column ""')
    numbers = list(dict.fromkeys(question.number for question in quiz.questions))
    prompts = toned_prompts(quiz, asking.instruction)
    return Corpus(name, prompts, revision, ("RAW",), spread_order(numbers, 1, asking.seed))
