"""The function that ends a script: it shapes raw rows as the data was shaped, and predicts."""

import re
import textwrap
from collections.abc import Sequence

from assay.containers import unique
from assay.engine.edits import Edit, needed
from assay.exporting.definitions import NeedsAssay
from assay.exporting.document import Block
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.exporting.writers.scoring import weighting
from assay.stats.conformal import prediction_interval

_INTERVAL = '''
    def predict_interval(rows, level=0.9):
        """The bounds that hold each row's true value with probability `level`."""
        return $interval(test_predictions, predict(rows), level)
'''


def edits_for(columns: list[str], edits: Sequence[Edit]) -> list[Edit]:
    """Those of the edits that it takes to make these columns."""
    counts = [len(needed(edits[start:], columns)[0]) for start in range(len(edits) + 1)]
    return [edit for at, edit in enumerate(edits) if counts[at] > counts[at + 1]]


def shaping(script: Script, edits: Sequence[Edit], rows: str) -> Code:
    """Lines that make these edits to a variable. The code of each becomes a function for that."""
    lines = []
    for edit in edits:
        block = script.block_of(edit)
        if block.kind == "code":
            words = re.sub("(?<=.)(?=[A-Z])", "_", type(edit).__name__).lower()
            name = script.new_name(f"apply_{words}")
            body = textwrap.indent(block.text, "    ")
            block.kind = "definition"
            block.text = f"def {name}(data):\n{body}\n    return data\n\n\ndata = {name}(data)"
        lines.append(re.sub(r"\bdata\b", rows, block.text.splitlines()[-1]))  # its call
    return Code("\n".join(lines))


def keep_test_predictions(script: Script, rows: str, **columns: Code) -> None:
    """Keep `y_pred` of a regression's test `rows`, and have the script end with its intervals."""
    state = script.state
    scored = script.model
    if not state.is_regression or state.test is None:
        return
    index = Code(f"{rows}.index")
    table = {"row": index, "true": Code(f"y_test[{index}]"), "predicted": Code("y_pred"), **columns}
    table |= weighting(script, rows)
    if state.split_by and state.split_by[0] == "group":
        table["group"] = script.fill("data.loc[$index, $key]", index=index, key=state.split_column)
    script.code("test_predictions = pd.DataFrame($table)", table=table)

    def write(script: Script) -> None:
        if script.model is scored:
            script.code(_INTERVAL, interval=prediction_interval)

    script.endings.append(write)


def ending(script: Script) -> None:
    """Write `predict`, if the run left a model."""
    if not script.predicting:
        return
    script.blocks.append(Block("heading", "Predict for new data"))
    model = script.current_model()
    if script.state.has_images:
        flat = ".reshape(len(images), -1)" if model.flatten else ""
        template = f'''
            def predict(images):
                """Predict for an array of images that have the size and channels of those above."""
                return {script.predicting}
        '''
        script.code(template, inputs=Code(f"images{flat}"))
        return
    columns = needed(script.state.edits, model.columns)[1]
    try:
        lines = shaping(script, edits_for(model.columns, script.state.edits), "rows")
    except NeedsAssay:
        script.say(
            "A step above has no plain code, so new rows must come with the columns it makes."
        )
        lines = Code("")
        script.endings = []
        columns = set(model.columns)
    script.has_read = reading.new_rows(script, columns)
    source = "a file's path or a table" if script.has_read else "a table"
    template = f'''
        def predict(rows):
            """Predict for {source} that has the columns of the data as it was read."""
            $copy
            $lines
            return pd.Series({script.predicting}, rows.index, name="prediction")
    '''
    copy = Code("rows = read(rows)" if script.has_read else "rows = rows.copy()" * bool(lines))
    script.code(template, copy=copy, lines=lines, inputs=script.inputs(model, "rows"))
    for write in unique(script.endings):
        write(script)
