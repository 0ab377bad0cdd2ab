"""A step that has no writer, such as a plugin's, as a call into assay on the script's data."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from assay.config.planning import Job
from assay.data.dataset import columns_of
from assay.engine import plugins, registry
from assay.engine.plan import Call, Plan
from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.signatures import with_defaults


def show(run: Any, step: str) -> None:
    """Print the metrics and tables of one step of an assay run, and draw its figures."""
    print(run.metrics.get(step, ""))
    for name, table in run.tables.items():
        if name.startswith(f"{step}/"):
            print(table.head(30).to_string(index=False))
    for name, picture in run.figures.items():
        if name.startswith(f"{step}/"):
            plt.figure(figsize=(9, 6)).add_axes((0, 0, 1, 1), xticks=[], yticks=[]).imshow(picture)
            plt.show()


class ThroughAssay:
    def __init__(self, script: Script, job: Job, plan: Plan) -> None:
        self.script = script
        self.job = job
        self.plan = plan
        self.steps: list[str] = []  # those that have been written so

    def write(self, step: Call) -> None:
        if not self.steps:
            self._experiment()
        self.steps.append(step.name)
        last = self.plan.calls.index(step)
        if step.awaits_split:
            last = [registry.get(one.step).role for one in self.plan.calls].index("split")
        template = """
            # CALLS ASSAY: this step is not written out in the libraries' own calls.
            run = assay.run(experiment | {"steps": steps[:$count]})
            $show(run, $name)
        """
        self.script.code(template, count=last + 1, show=show, name=step.name)

    def _experiment(self) -> None:
        """With only the options that differ from their defaults."""
        script = self.script
        config = self.job.config(self.plan).items()
        steps = []
        left_out = ("steps", "description", "notes", "figures")
        top = self._with_data(
            {key: value for key, value in config if key not in left_out and value is not None}
        )
        for one in self.plan.calls:
            usual = with_defaults(registry.get(one.step).function, {}).items()
            options = {
                key: value for key, value in one.options.items() if (key, value) not in usual
            }
            named = {} if one.name == one.step else {"name": one.name}
            steps.append({one.step: named | self._with_data(options, f"{one.name}.")})
        for name in plugins.loaded:
            is_file = name.endswith(".py")
            where = call("str", script.hand_in.include(Path(name))) if is_file else name
            script.code("plugins.load($where)", where=where)
        script.code("experiment = $top\nsteps = $steps", top=top, steps=steps)

    def _with_data(self, options: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        """With each source of data as the script has it. `prefix` begins the options' addresses."""
        sources = (key for key in options if prefix + key in self.job.sources)
        return options | {key: self._source(prefix + key) for key in sources}

    def _source(self, address: str) -> Any:
        script = self.script
        is_test = address == self.job.experiment.test_address()
        data = self.job.data()["data" if is_test else address]
        source = self.job.sources[address]
        if data.images is not None:
            if "path" not in source:
                return source
            path = Path(source["path"])
            is_far = path.is_dir() and not script.hand_in.holds(path)
            return source if is_far else source | {"path": script.hand_in.include(path)}
        first_test_row = None if data.test is None else min(data.test)
        if is_test:
            return Code(f"raw_data[{first_test_row}:]")
        block = script.reading
        table = "data"
        if address != "data":
            block = reading.table(script, "other", data, source)
            table = "other"
        name = script.new_name("raw_data")
        kinds = dict.fromkeys(columns_of(data.table, "category"), "category")
        shown = call(".drop", columns=sorted(data.hidden)) if data.hidden else ""
        block.text += f"\n{name} = {call(f'{table}{shown}.astype', kinds)}"
        return name if data.test is None else Code(f"{name}[:{first_test_row}]")
