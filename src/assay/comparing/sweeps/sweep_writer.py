"""A sweep's own files. An unfinished sweep of the same variants is taken up where it stopped."""

import math
import re
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from assay import text
from assay.comparing import comparison_page
from assay.comparing.comparison_figures import Draw, draw_in_turn
from assay.comparing.differences import short_name
from assay.comparing.sweeps import sweep_page
from assay.config.inner_addresses import component_name
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import cache
from assay.engine.record import strict_json
from assay.errors import Mistake
from assay.progress import listener
from assay.runs import files, history, markdown, pages
from assay.runs.run import FORMAT, locked, read_record
from assay.runs.sweep import Sweep
from assay.runs.writer import Failure, config_text
from assay.yaml_files import inline

LONGEST_FOLDER_NAME = 60
SECONDS_BETWEEN_PAGES = 1


class SweepWriter:
    def __init__(
        self, study: Study, base: Job, jobs: list[Job], out: Path, held: ExitStack
    ) -> None:
        """The folder stays locked until `held` closes, so that no two processes take it up."""
        config = base.config() | {"sweep": study.grids[0] if len(study.grids) == 1 else study.grids}
        width = len(str(len(jobs)))
        self._record: dict[str, Any] = {
            "format": FORMAT,
            "experiment": study.base.name,
            "description": config.get("description"),
            "status": "running",
            "error": None,
            "error_is_mistake": False,
            "started": files.now(),
            "key": cache.key(
                [job.key for job in jobs], config.get("description"), config.get("notes")
            ),
            "overrides": strict_json(study.base.overrides),
            "rank_by": config.get("rank_by"),
            "summary": text.count(len(jobs), "variant"),
            "variants": [
                {"folder": _name(f"{number:0{width}}", values), "settings": strict_json(values)}
                for number, (values, _) in enumerate(study.variants, 1)
            ],
        }
        self.folder = self._unfinished(out, held) or self._new(out, held, config)
        markdown.keep_pictures(study.base, self.folder)
        self._shown_at = -math.inf
        self.show_progress()
        files.write_json(self.folder / "sweep.json", self._record)

    def _unfinished(self, out: Path, held: ExitStack) -> Path | None:
        for folder in reversed(history.folders(out, self._record["experiment"])):
            with suppress(Mistake, Timeout):  # a run or a damaged folder; a sweep still running
                past = read_record(folder / "sweep.json")
                if past.get("key") == self._record["key"] and not past.get("complete"):
                    held.enter_context(locked(folder, timeout=0))
                    self._record["started"] = past["started"]
                    listener().say(f"Going on with {folder}")
                    return folder
        return None

    def _new(self, out: Path, held: ExitStack, config: dict[str, Any]) -> Path:
        folder = files.new_folder(out / self._record["experiment"])
        held.enter_context(locked(folder))
        files.write(folder / "config.yaml", config_text(self._record["experiment"], config))
        return folder

    def folder_of(self, number: int) -> Path:
        return self.folder / self._record["variants"][number]["folder"]

    def has(self, number: int) -> bool:
        return (self.folder_of(number) / "report.html").is_file()  # written last

    def show_progress(self) -> None:
        """The page that stands until the verdict replaces it, and that a kill leaves behind."""
        if time.monotonic() - self._shown_at > SECONDS_BETWEEN_PAGES:
            numbers = range(len(self._record["variants"]))
            variants = {self.folder_of(number).name: self.has(number) for number in numbers}
            title = self._record["description"] or self._record["experiment"]
            page = pages.render("unfinished_sweep.html", title=title, variants=variants)
            files.write(self.folder / "report.html", page)
            self._shown_at = time.monotonic()

    def close(self, failure: Failure | None, draw: Draw = draw_in_turn) -> Sweep:
        sweep = Sweep(self.folder)
        sweep.record, total = self._record, len(self._record["variants"])
        self._record["complete"] = failure is None
        failed = [run for run in sweep.runs if run.status == "failed"]
        if failure:
            kept = sum(map(self.has, range(total)))
            again = f"{kept} of {total} variants are finished; run it again to go on."
            failure = Failure(f"{failure.message} {again}", failure.status, failure.is_mistake)
        elif failed:
            causes = [f"{run.folder.name}: {run.record['error']}" for run in failed]
            message = "\n".join([f"{len(failed)} of {total} variants failed.", *causes[:10]])
            failure = Failure(message, is_mistake=all(r.record["error_is_mistake"] for r in failed))
        self._record["status"] = failure.status if failure else "done"
        if failure:
            self._record |= {"error": failure.message, "error_is_mistake": failure.is_mistake}
        self._record |= sweep_page.conclusion(sweep)
        comparison_page.save(sweep.comparison, self.folder, sweep_page.page_files(sweep, draw))
        files.write_json(self.folder / "sweep.json", self._record)
        return sweep


def _name(number: str, values: dict[str, Any]) -> str:
    """The variant's number, and those of its settings that are safe in any file system."""
    parts = [number]
    for address, value in values.items():
        option = short_name(address).rpartition(".")[2]
        part = f"{option}={component_name(value) or inline(value)}"
        is_safe = re.fullmatch(r"\w+=[\w.+-]*\w", part, re.ASCII) and not option.startswith(
            "column"
        )
        if is_safe and len("_".join([*parts, part])) <= LONGEST_FOLDER_NAME:
            parts.append(part)
    return "_".join(parts)
