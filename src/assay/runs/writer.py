"""Writing a run folder as its steps finish, so that a run that stops keeps what it had."""

import platform
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import yaml_files
from assay.config.planning import Job
from assay.engine import environment
from assay.engine.plan import Plan
from assay.runs import files, markdown, report
from assay.runs.record import Record, strict_json
from assay.runs.run import FORMAT, Run, locked


@dataclass(frozen=True)
class Failure:
    """Why a run did not finish."""

    message: str
    status: str = "failed"
    is_mistake: bool = False  # in the experiment or the data, rather than anything else
    traceback: str = ""


def config_text(name: str, config: dict[str, Any]) -> str:
    heading = f"# {name}, as it was run. `assay run` on this folder repeats it.\n"
    return heading + yaml_files.dump(config)


class RunWriter:
    def __init__(self, folder: Path, job: Job, plan: Plan | None, *, lock: bool = True) -> None:
        """Without a plan, the folder is for a sweep's variant that failed its check.

        The lock tells a run at work from a killed one. A cached run is over before it would load.
        """
        self.folder = folder
        self._held = ExitStack()
        if lock:
            self._held.enter_context(locked(folder))
        self._metrics: dict[str, Any] = {}
        self._model: dict[str, bytes] = {}
        self._began = time.perf_counter()
        config = job.config(plan)
        self._record: dict[str, Any] = {
            "format": FORMAT,
            "experiment": job.experiment.name,
            "description": config.get("description"),
            "status": "running",
            "error": None,
            "error_is_mistake": False,
            "started": files.now(),
            "seed": config["seed"],
            "overrides": strict_json(job.experiment.overrides),
            "in_sweep": (folder.parent / "sweep.json").is_file(),
            "versions": environment.versions(),
            "source": environment.own_source(),
            "machine": f"{platform.system()} {platform.machine()}",
            "fingerprints": plan.fingerprints if plan else {},
            "files": job.files() if plan else {},
            "data": plan.data if plan else None,
            "planned": [call.name for call in plan.calls] if plan else [],
            "seconds": {},
            "cached": [],
            "parameters": {},
            "steps": [],
        }
        files.write(folder / "config.yaml", config_text(job.experiment.name, config))
        markdown.keep_pictures(job.experiment, folder)
        self._save()
        self._log(f"{job.experiment.name} started")

    def add(self, record: Record, cached: bool) -> None:
        name = record.section["name"]
        self._write(name, record.files)
        if record.metrics:
            self._metrics[name] = record.metrics
        if record.parameters:
            self._record["parameters"][name] = record.parameters
        self._model = record.model or self._model
        self._record["steps"].append(record.section)
        self._record["seconds"][name] = round(record.seconds, 3)
        if cached:
            self._record["cached"].append(name)
        if device := record.section["facts"].get("device"):
            self._record["device"] = device
        self._save()
        self._log(f"{name}: {'from the cache' if cached else f'{record.seconds:.2f} s'}")
        for line in (*record.section["warnings"], *record.section["failures"]):
            self._log(f"{name}: {line}")

    def close(self, failure: Failure | None) -> Run:
        parts = [part for section in self._record["steps"] for part in section["failures"]]
        failure = failure or (Failure("\n".join(parts)) if parts else None)
        self._write("model", self._model)
        self._record["status"] = failure.status if failure else "done"
        if failure:
            self._record |= {"error": failure.message, "error_is_mistake": failure.is_mistake}
            self._log(failure.traceback or failure.message)
        self._log(f"{self._record['status']} after {time.perf_counter() - self._began:.2f} s")
        self._save()
        self._held.close()
        run = Run(self.folder)
        files.write(self.folder / "report.html", report.render(run))
        return run

    def _write(self, subfolder: str, contents: dict[str, bytes]) -> None:
        for file, content in contents.items():
            (self.folder / subfolder).mkdir(exist_ok=True)
            (self.folder / subfolder / file).write_bytes(content)

    def _save(self) -> None:
        files.write_json(self.folder / "metrics.json", self._metrics)
        files.write_json(self.folder / "run.json", self._record)

    def _log(self, line: str) -> None:
        with (self.folder / "log.txt").open("a", encoding="utf-8") as log:
            print(time.strftime("%H:%M:%S"), line, file=log)
