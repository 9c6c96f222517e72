"""The stored form of a tuned classifier: its rows, its members and the spaces that they search."""

from typing import Any

from nearwise.arrays import as_rows
from nearwise.data.encoding import Encoding
from nearwise.estimators.tuning.blend import WEIGHTS, Blend, Member
from nearwise.estimators.tuning.projection import HIGHEST_POWER, Mixing, Projection, Terms
from nearwise.storage.kinds import read_model, write_model
from nearwise.storage.record import Record
from nearwise.storage.transformers import read_encoding, read_scaling, write_scaling
from nearwise.storage.values import (
    Fields,
    read_columns,
    read_labels,
    read_metric,
    write_columns,
    write_labels,
    write_metric,
)

_SMALLEST_SHARE = 1e-100


def write_tuned(estimator: Any) -> Fields:
    encoder = None if estimator.encoder_ is None else write_model(estimator.encoder_)
    return write_columns(estimator) | write_blend(estimator._blend, encoder)


def write_blend(blend: Blend, encoder: Fields | None) -> Fields:
    return {
        "encoder": encoder,
        "rows": blend.rows,
        "classes": write_labels(blend.classes),
        "codes": blend.codes,
        "balance": blend.balance,
        "spaces": [_write_projection(projection) for projection in blend.projections.values()],
        "members": [
            {
                "space": member.scaler,
                "distance": write_metric(member.metric),
                "k": member.k,
                "weights": member.weights,
                "share": member.share,
            }
            for member in blend.members
        ],
    }


def _write_projection(projection: Projection) -> Fields:
    fields = {"name": projection.name, **write_scaling(projection.scaling), "mixing": None}
    if (mixing := projection.mixing) is not None:
        terms = {"columns": mixing.terms.columns, "powers": mixing.terms.powers}
        fields["mixing"] = {**terms, "matrix": mixing.matrix, "offset": mixing.offset}
    return fields


def read_tuned(record: Record, estimator: Any) -> None:
    blend, encoding = read_blend(record)
    encoder = None if encoding is None else read_model(record.record("encoder"), {})
    estimator._set_blend(blend, encoder)
    width = blend.rows.shape[1] if encoder is None else encoder.n_features_in_
    read_columns(record, estimator, width)


def read_blend(record: Record) -> tuple[Blend, Encoding | None]:
    encoding = None
    if record.has("encoder"):
        record.record("encoder").text("kind", ["table_encoder"])
        encoding = read_encoding(record.record("encoder"))
    shape = None, None if encoding is None else len(encoding.sources)
    rows = as_rows(record.array("rows", "f", shape), f"{record.where}.rows")
    classes = read_labels(record.record("classes"))
    codes = record.positions("codes", (len(rows),), len(classes))
    spaces = [_read_projection(space, rows.shape[1]) for space in record.records("spaces")]
    projections = {space.name: space for space in spaces}
    members = tuple(
        Member(
            member.text("space", projections),
            read_metric(member.record("distance")),
            member.integer("k", 1, len(rows)),
            member.text("weights", WEIGHTS),
            member.number("share", _SMALLEST_SHARE, 1),
        )
        for member in record.records("members")
    )
    balance = record.number("balance", 0, 1)
    return Blend(rows, codes, classes, members, projections, balance), encoding


def _read_projection(record: Record, width: int) -> Projection:
    mixing = None
    if record.has("mixing"):
        stored = record.record("mixing")
        matrix = stored.floats("matrix", (None, None))
        columns = stored.positions("columns", (len(matrix),), width)
        powers = stored.positions("powers", (len(matrix),), HIGHEST_POWER + 1)
        mixing = Mixing(Terms(columns, powers), matrix, stored.floats("offset", matrix.shape[1:]))
    return Projection(record.text("name"), read_scaling(record, width), mixing)
