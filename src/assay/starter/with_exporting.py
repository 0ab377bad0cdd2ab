"""What a script shows of a fitted blend. The blend's own source goes beside the script."""

from assay.exporting.script import Script


def fitted_blend_classifier(script: Script) -> None:
    script.code('print(pd.DataFrame($learner.chosen_, ["weight", "rounds or penalty"]).T)')


fitted_blend_regressor = fitted_blend_classifier
