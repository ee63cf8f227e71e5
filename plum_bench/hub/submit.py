"""`plum submit`: what a run's entry would make public, and sending it."""

import json
from pathlib import Path

import yaml
from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

from plum_bench.hub.entry_of_run import entry_of_run
from plum_bench.hub.results import FolderResults, RepoResults, Results, folder_of_entry, under
from plum_bench.measures.table import main_measure
from plum_bench.outputs import Outputs, holds
from plum_bench.sources.entry import format as fmt
from plum_bench.sources.entry.reading import read_entry
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.settings import LOCAL
from plum_dataset import LANGUAGES, PlumError

EVAL_RESULTS = "plum.yaml"


class Submission:
    """An entry made from a run, or one that exists, checked as a maintainer will read it."""

    def __init__(self, source: Path, name: str | None, corpus: str | None) -> None:
        if (source / fmt.MANIFEST).exists():
            if name:
                raise PlumError("an entry keeps its name: --name applies to a run")
            results, folder = folder_of_entry(source)
            files = results.files(folder)
        else:
            folder, files = entry_of_run(RunFolder(source), name, corpus)
        try:
            fmt.check_sizes({name: len(content) for name, content in files.items()})
            self.entry = read_entry(folder, files)
        except PlumError as fault:
            raise PlumError(f"{source} cannot be an entry: {fault}") from None
        self._files = files

    def preview(self) -> str:
        """Show all that will become public."""
        entry, outcome = self.entry, main_measure(self.entry.scores).outcomes()[0]
        mean = outcome.level(entry.summary[outcome.column])
        contents = {
            fmt.RESPONSES: f"{len(entry.answers):,} prompts and answers, without reasoning",
            fmt.HISTORIES: f"{len(entry.histories):,} history turns and replies",
            fmt.SCORES: "each answer's scores",
            fmt.SUMMARY: f"their means ({outcome.label} {mean})",
            fmt.MANIFEST: "these fields:",
        }
        lines = [f"This becomes public, as {entry.folder}/:"]
        lines += [f"  {n} ({len(self._files[n]):,} bytes): {what}" for n, what in contents.items()]
        fields = entry.manifest.model_dump().items()
        lines += [f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields]
        if departures := entry.manifest.departures():
            lines.append(f"It is ranked only with entries like it: {'; '.join(departures)}.")
        return "\n".join(lines)

    def send(self, results: Results) -> tuple[str, str]:
        """Return what was done, and the URL or path to go with it."""
        folder = self.entry.folder
        if isinstance(results, FolderResults):
            place = str(results.path / folder)
        else:
            assert isinstance(results, RepoResults)
            place = f"{results.repo.url}/tree/main/{folder}"
        if results.has(folder):
            # The name stands for the answers and settings; scores may differ by rounding.
            return "Nothing was sent: this entry is already there.", place
        files, title = under(folder, self._files), f"Add {folder}"
        if isinstance(results, RepoResults):
            results.repo.check_token()
            url, is_new = results.repo.propose(files, title)
            return "Opened a pull request:" if is_new else "Its pull request is open:", url
        results.add(files, title)
        return "Added the entry:", place

    def eval_results(self, dataset: str) -> str:
        """Return the `.eval_results` file for the model's own Hub repo."""
        manifest, means = self.entry.manifest, self.entry.summary
        on_hub = not manifest.identity.get("weights", "folder@").startswith(("folder@", "memory@"))
        if not (manifest.provider == "hf-api" or (manifest.provider == LOCAL and on_hub)):
            raise PlumError("--eval-results needs a model that was run by its Hub id")
        main = main_measure(self.entry.scores).main_column
        tasks = [f"{main}_{code}" for code in self.entry.languages]
        if len(tasks) == len(LANGUAGES):  # A mean over fewer would pass for the whole benchmark's.
            tasks.insert(0, main)
        notes = "; ".join([*manifest.departures(), manifest.signature])
        entries = [
            EvalResultEntry(
                dataset, task, round(means[task], 4), date=manifest.generated, notes=notes
            )
            for task in tasks
        ]
        return yaml.safe_dump(eval_result_entries_to_yaml(entries), sort_keys=False)


def eval_results_in(folder: Path) -> Outputs:
    """Return the place of `EVAL_RESULTS` in a model's repo."""
    return Outputs(
        folder / ".eval_results",
        "a model's results",
        lambda path: holds(path, "task_id: cqs", "|precision:"),
    )
