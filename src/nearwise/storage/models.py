"""Saving and loading fitted models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nearwise.storage.archive import Damaged, read_archive, write_archive
from nearwise.storage.kinds import read_model, steps_of, write_model
from nearwise.storage.record import Record
from nearwise.storage.sources import Source, read_source, write_source
from nearwise.storage.values import Fields, UnknownDistance


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file of JSON and NumPy arrays.

    The file contains the training rows. It is written atomically, and replaces only an earlier
    nearwise model.

    Parameters
    ----------
    model : estimator or Pipeline
        Any nearwise estimator, or a scikit-learn `Pipeline` of them.
    path : str or path-like

    Examples
    --------
    >>> import tempfile, nearwise as nw
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(nw.KNeighborsClassifier(1).fit([[0], [9]], [0, 1]), f"{folder}/model.nw")
    ...     load(f"{folder}/model.nw").predict([[7]])
    array([1])
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("save takes the model first, and then the path: save(model, path).")
    write_document(path, write_model(model), getattr(model, "_source", None))


def write_document(path: str | os.PathLike[str], fields: Fields, source: Source | None) -> None:
    """Write a model's stored form, and where its rows came from."""
    rows = steps_of(Record(fields, "model"))[-1].fields.get("rows")
    write_archive(path, {"model": fields, "source": source and write_source(source, rows)})


def load(
    path: str | os.PathLike[str],
    *,
    device: str | None = None,
    n_jobs: int | None = None,
    verify: bool = True,
) -> Any:
    """Open a model written by `save` or `nearwise fit`. No code from the file is run.

    Large arrays are memory-mapped, so processes that load one file share them.

    Parameters
    ----------
    path : str or path-like
    device, n_jobs : optional
        Replace the saved settings of these names. `n_jobs` also limits the checksums' threads.
    verify : bool, default=True
        Whether to check the checksums of the mapped arrays too, which reads them once. Shapes and
        all other parts are always checked.

    Returns
    -------
    estimator or Pipeline
    """
    changes = machine_settings(device, n_jobs)
    with opened(path, verify=verify, n_jobs=n_jobs) as document:
        model = read_model(document.record("model"), changes)
        if document.has("source"):
            model._source = read_source(document.record("source"))
    return model


def machine_settings(device: str | None, n_jobs: int | None) -> dict[str, Any]:
    """Those that are given, checked now so that the file is not blamed for them."""
    from nearwise.search.devices import check_device
    from nearwise.threads import check_n_jobs

    check_device(device or "cpu")
    check_n_jobs(n_jobs)
    settings = {"device": device, "n_jobs": n_jobs}
    return {name: value for name, value in settings.items() if value is not None}


@contextmanager
def opened(
    path: str | os.PathLike[str], *, verify: bool = True, n_jobs: int | None = None
) -> Iterator[Record]:
    """The document of a model file. Whatever is refused inside the block is blamed on the file."""
    fix = "Use another copy, or fit the model again."
    try:
        content = read_archive(path, verify=verify, n_jobs=n_jobs)
    except Damaged as error:
        raise ValueError(f"{path} is damaged: {error}. {fix}") from error
    try:
        yield Record(content, "file")
    except UnknownDistance as error:
        raise ValueError(f"{path} {error}") from error
    except Damaged as error:
        raise ValueError(f"{path} is damaged: {error}. {fix}") from error
    # Estimators check their own settings, and may trip over one of a type that no user would give.
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"{path} cannot be loaded: {error}") from error
    except RecursionError as error:
        raise ValueError(f"{path} is damaged: it is nested too deeply. {fix}") from error
