"""A sweep's own files. An unfinished sweep of the same variants is taken up where it stopped."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from assay import text
from assay.comparing.groups import short_name
from assay.comparing.sweeps.conclusion import conclude_sweep
from assay.config.inner_addresses import component_name
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import cache
from assay.errors import Mistake
from assay.progress import listener
from assay.runs import files, history, markdown, pages
from assay.runs.record import strict_json
from assay.runs.run import FORMAT, locked, read_record
from assay.runs.sweep import Sweep
from assay.runs.writer import Failure, config_text
from assay.yaml_files import inline

LONGEST_FOLDER_NAME = 60


class SweepWriter:
    def __init__(
        self, study: Study, base: Job, jobs: list[Job], out: Path, held: ExitStack
    ) -> None:
        """The folder stays locked until `held` closes, so that no two processes take it up."""
        name = study.base.name
        grids = study.grids
        config = base.config() | {"sweep": grids if grids[1:] else grids[0]}
        description = config.get("description")
        width = len(str(len(jobs)))
        variants = [
            {"folder": _name(f"{number:0{width}}", values), "settings": strict_json(values)}
            for number, (values, _) in enumerate(study.variants, 1)
        ]
        record: dict[str, Any] = {
            "format": FORMAT,
            "experiment": name,
            "description": description,
            "status": "running",
            "error": None,
            "error_is_mistake": False,
            "started": files.now(),
            "key": cache.key([job.key for job in jobs], description, config.get("notes")),
            "overrides": strict_json(study.base.overrides),
            "rank_by": config.get("rank_by"),
            "summary": text.count(jobs, "variant"),
            "variants": variants,
        }
        folder = _take_up(out, record, held)
        if not folder:
            folder = files.new_folder(out / name)
            held.enter_context(locked(folder))
            files.write(folder / "config.yaml", config_text(name, config))
        self.folder = folder
        self.variant_folders = [folder / str(variant["folder"]) for variant in variants]
        markdown.keep_pictures(study.base, folder)
        # It stands until the verdict replaces it, and a kill leaves it behind.
        page = pages.render("comparing/templates/unfinished_sweep.html", record=record)
        files.write(folder / "report.html", page)
        files.write_json(folder / "sweep.json", record)

    def finished(self) -> list[Path]:
        """The folders of the variants that have their report, which is written last."""
        return [folder for folder in self.variant_folders if (folder / "report.html").is_file()]

    def close(self, stop: Failure | None, jobs: int | None = 1) -> Sweep:
        """`stop` is what ended the sweep early, if anything did."""
        sweep = Sweep(self.folder)
        total = len(self.variant_folders)
        sweep.record.update(status="done", complete=not stop)
        if stop:
            again = (
                f"{len(self.finished())} of {total} variants are finished; run it again to go on."
            )
            error = f"{stop.message} {again}"
            sweep.record.update(status=stop.status, error=error, error_is_mistake=stop.is_mistake)
        elif failed := [run for run in sweep.runs if run.status == "failed"]:
            causes = [f"{run.folder.name}: {run.error}" for run in failed[:10]]
            error = "\n".join([f"{len(failed)} of {total} variants failed.", *causes])
            is_mistake = all(run.record["error_is_mistake"] for run in failed)
            sweep.record.update(status="failed", error=error, error_is_mistake=is_mistake)
        for name, content in conclude_sweep(sweep, self.folder, jobs).items():
            files.write(self.folder / name, content)
        return sweep


def _take_up(out: Path, record: dict[str, Any], held: ExitStack) -> Path | None:
    """Lock the folder of an unfinished sweep of the same variants, if there is one."""
    for folder in reversed(history.folders(out, record["experiment"])):
        with suppress(Mistake, Timeout):  # a run or a damaged folder; a sweep still running
            past = read_record(folder / "sweep.json")
            if past.get("key") == record["key"] and not past.get("complete"):
                held.enter_context(locked(folder, timeout=0))
                record["started"] = past["started"]
                listener().say(f"Going on with {folder}")
                return folder
    return None


def _name(number: str, values: dict[str, Any]) -> str:
    """The variant's number, and those of its settings that are safe in any file system."""
    name = number
    for address, value in values.items():
        option = short_name(address).rpartition(".")[2]
        part = f"{option}={component_name(value) or inline(value)}"
        is_safe = re.fullmatch(r"\w+=[\w.+-]*\w", part, re.ASCII) and not part.startswith("column")
        if is_safe and len(name + part) < LONGEST_FOLDER_NAME:
            name += f"_{part}"
    return name
