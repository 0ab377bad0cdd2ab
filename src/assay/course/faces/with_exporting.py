"""The steps of this package as code."""

from typing import Any

from sklearn.pipeline import Pipeline

from assay.course.faces.identify_faces import matcher
from assay.course.faces.matching import equal_error, error_rates, match_fold
from assay.course.faces.plots import pictures
from assay.course.faces.transformers import search_faces
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import preprocessing, splits
from assay.exporting.writers.supervised import unfitted_model


def detect_faces(script: Script, **_: Any) -> None:
    template = """
        searched = images[$rows.index]
        boxes = [$search(image, smallest=$smallest, votes=$votes) for image in searched]
        counts = np.array([len(found) for found in boxes])
        print("faces:", counts.sum(), "images without one:", np.sum(counts == 0))
        shown = [(image, f"faces: {len(found)}", found) for image, found in zip(searched, boxes)]
    """
    script.code(template, search=search_faces)
    script.draw(pictures, "Some images, with a box on each face", Code("shown[:12]"), 4)


def crop_faces(script: Script, **_: Any) -> None:
    _before_and_after(script, "of_image", "cropped")


def hog(script: Script, **_: Any) -> None:
    _before_and_after(script, "picture", "edges")


def _before_and_after(script: Script, method: str, caption: str) -> None:
    preprocessing.transformer(script)
    *croppers, last = (stage.parts[0][0] for stage in script.after.preprocessing)
    script.code("originals = images[$rows.sample(frac=1, random_state=$seed).index[:6]]")
    for cropper in croppers:
        script.code(
            "originals = [$cropper.of_image(image) for image in originals]", cropper=cropper
        )
    template = """
        shown = [(image, "image", []) for image in originals]
        shown += [($last.$method(image), $caption, []) for image in originals]
    """
    script.code(template, last=last, method=Code(method), caption=caption)
    title = f"Some images, before and after {script.state.step}"
    script.draw(pictures, title, Code("shown, len(originals)"))


_MATCH = """
    # In each fold, the fold's images are the probes, and the others are the gallery.
    transformers, metric, people = $transformers, $distance, $y.to_numpy()
    each_fold = check_cv(folds).split($X, $y)
    by_fold = [$match_fold(transformers, metric, $X, people, fold) for fold in each_fold]
    distances, nearest = map(pd.concat, zip(*by_fold))  # a row for a probe, a column for a person
    is_own = people[distances.index, np.newaxis] == distances.columns.to_numpy()
    has_match = (distances.notna() & is_own).any(axis=1).to_numpy()
    distances, nearest, is_own = distances[has_match], nearest[has_match], is_own[has_match]
    genuine = distances.to_numpy()[is_own]
"""
_IDENTIFY = """
    rank = np.sum(distances.to_numpy() <= genuine[:, np.newaxis], axis=1)  # a tie counts against
    within_rank = pd.Series({k: np.mean(rank <= k) for k in range(1, distances.shape[1] + 1)})
    print("accuracy:", within_rank[1], "\\nwithin each rank:", within_rank.head($ranks).to_dict())
    within_rank.plot(marker=".", xlabel="rank", ylabel="share of probes")
    plt.title("How often the right person is among the first matches")
    plt.show()

    hardest = rank.argmax()
    probe, matches = distances.index[hardest], distances.iloc[hardest].dropna().nsmallest(5)
    shown = [(images[$y.index[probe]], f"{people[probe]}\\nprobe", [])]
    for person, distance in matches.items():
        image = images[$y.index[int(nearest[person].iloc[hardest])]]
        shown.append((image, f"{person}\\n{distance:.3g}", []))
"""
_VERIFY = """
    impostor = distances.to_numpy()[~is_own & distances.notna().to_numpy()]
    cuts, false_accepts, false_rejects = $error_rates(genuine, impostor)
    error_rate, cut = $equal_error(cuts, false_accepts, false_rejects)
    print("equal error rate:", error_rate, "at a distance of", cut)
    print("ROC AUC:", auc(false_accepts, 1 - false_rejects))
    plt.plot(false_accepts, 1 - false_rejects)
    plt.plot(error_rate, 1 - error_rate, "o", label="equal error rate")
    plt.gca().set(title="ROC curve", xlabel="false accept rate", ylabel="true accept rate")
    plt.legend()
    plt.show()

    claims = {"genuine claims": genuine, "impostors": impostor}
    sns.histplot(claims, bins=40, stat="density", common_norm=False)
    plt.axvline(cut, color="black", linestyle="--")
    plt.gca().set(title="Distance to the person claimed", xlabel=f"{metric} distance")
    plt.show()
"""


def _match(script: Script, folds: Any, distance: str) -> None:
    """Set `distances`, `nearest`, `is_own` and `genuine`, unless an earlier step has, alike."""
    model = matcher(script.state, distance)
    script.examples(model)
    splits.set_folds(script, folds)
    transformers = [transformer for _, transformer in model.pipeline.steps[:-1]]
    code = script.fill(_MATCH, transformers=transformers, match_fold=match_fold)
    matching = code + script.assigned["folds"]
    if script.assigned.get("distances") != matching:
        script.code("$code", code=code)
        script.assigned["distances"] = matching


def identify_faces(script: Script, *, folds: Any, distance: str, **_: Any) -> None:
    _match(script, folds, distance)
    script.code(_IDENTIFY)
    script.draw(pictures, "The hardest probe, and its nearest matches", Code("shown, len(shown)"))
    model = matcher(script.state, distance)
    printed = unfitted_model(script, model)
    script.code("model = $printed\nmodel.fit($X, $y)", printed=printed)
    script.now_holds(model, is_pipeline=isinstance(printed, Pipeline))


def verify_faces(script: Script, *, folds: Any, distance: str) -> None:
    _match(script, folds, distance)
    script.code(_VERIFY, error_rates=error_rates, equal_error=equal_error)
