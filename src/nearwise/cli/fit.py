"""`nearwise fit`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from nearwise.cli.options import Cv, Device, Jobs, Plugin, Scoring, Seed, load_plugins
from nearwise.cli.reading import DataOptions, read_data
from nearwise.cli.terminal import notice, progress_bar, say, show_table


def fit(
    data: str,
    /,
    *,
    out: Path,
    metric: str | None = None,
    scaler: str | None = None,
    k: Annotated[str | None, Parameter(name=("--k", "-k"))] = None,
    cv: Cv = "auto",
    scoring: Scoring = "auto",
    task: Literal["auto", "classification", "regression"] = "auto",
    seed: Seed = 0,
    plugin: Plugin = None,
    device: Device = "cpu",
    jobs: Jobs = None,
    reading: DataOptions | None = None,
) -> None:
    """Tune a model, say what to expect of it on new rows, and save it.

    Parameters
    ----------
    data
        A table, a folder of images, an array file or a built-in set such as wdbc.
    out
        The model file to write. It will contain the training data.
    metric
        The distance; by default, tuned. `nearwise metrics` lists them.
    scaler
        The scaler, such as raw, zscore, minmax or robust; by default, tuned.
    k
        The number of neighbours, or some to choose among, such as 1-15; by default, tuned.
    task
        auto takes a numeric target with many values for a regression.
    """
    from nearwise.cli.rankings import show_expectation
    from nearwise.storage.archive import check_replaceable
    from nearwise.storage.bare import write_bare
    from nearwise.storage.kinds import write_model
    from nearwise.storage.models import write_document
    from nearwise.storage.sources import Source
    from nearwise.study.fitting import Request, Tuned, fit_dataset

    load_plugins(plugin)
    check_replaceable(out)
    dataset = read_data(data, reading, n_jobs=jobs)
    request = Request(
        metric=metric,
        scaler=scaler,
        k=k,
        cv=cv,
        scoring=scoring,
        task=task,
        random_state=seed,
        device=device,
        n_jobs=jobs,
    )
    with progress_bar("Tuning and scoring") as progress:
        fitted = fit_dataset(dataset, request, progress)
    model, settings = fitted.model, list[tuple[object, ...]]()
    if is_classifier := isinstance(model, Tuned):
        fields = write_bare(vars(model.tuner), model.blend, model.encoding)
        settings += [
            (m.metric, m.scaler, m.weights, m.k, f"{m.share:.0%}") for m in model.blend.members
        ]
    else:
        fields, last = write_model(model), model[-1]
        settings.append((last.metric, model[-2].kind, last.weights, last.n_neighbors, "100%"))
    write_document(out, fields, Source.of_dataset(dataset, fitted.rows))

    for note in fitted.notes:
        notice(note)
    say(f"{dataset.name}: {'classification' if is_classifier else 'regression'}.\n")
    show_table(("Distance", "Scaler", "Weights", "k", "Share"), settings, left=3)
    say(f"\nScored on {fitted.split}, allowing for the tuning.")
    show_expectation(fitted.scoring, fitted.estimate, fitted.baseline, is_classifier)
    notice(f"Wrote {out}, which contains the training data.")
