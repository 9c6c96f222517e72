"""The stored form of scalings and table encodings, and of the transformers around them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nearwise.data import limits
from nearwise.data.encoding import Encoding
from nearwise.data.scaling import Scaling
from nearwise.storage.record import Record
from nearwise.storage.values import Fields, read_columns, write_columns


def write_scaling(scaling: Scaling) -> Fields:
    return {"center": scaling.center, "spread": scaling.spread, "shift": scaling.shift}


def read_scaling(record: Record, width: int | None = None) -> Scaling:
    center = record.floats("center", (width,))
    spread = record.floats("spread", center.shape, low=float(np.finfo(float).smallest_subnormal))
    return Scaling(center, spread, record.floats("shift", center.shape))


def write_scaler(scaler: Any) -> Fields:
    return write_columns(scaler) | write_scaling(scaler.scaling_)


def read_scaler(record: Record, scaler: Any) -> None:
    scaling = read_scaling(record)
    scaler.center_, scaler.spread_, scaler.shift_ = scaling.center, scaling.spread, scaling.shift
    read_columns(record, scaler, len(scaling.center))


def write_encoding(
    encoding: Encoding, positions: Iterable[int], left_out: dict[str, str]
) -> Fields:
    columns = zip(encoding.names, encoding.categories, encoding.fills.tolist(), strict=True)
    return {
        "encoding": [
            {"name": name, "fill": fill} if values is None else {"name": name, "categories": values}
            for name, values, fill in columns
        ],
        "positions": np.fromiter(positions, np.int64),
        "left_out": [[name, reason] for name, reason in left_out.items()],
    }


def read_encoding(record: Record) -> Encoding:
    columns = record.records("encoding")
    names = [column.text("name") for column in columns]
    if len(set(names)) < len(names):
        record.refuse("encoding", "columns of different names")
    return Encoding(
        names,
        [column.texts("categories") if column.has("categories") else None for column in columns],
        np.array([0.0 if c.has("categories") else c.number("fill") for c in columns]),
    )


def write_encoder(encoder: Any) -> Fields:
    fields = write_encoding(encoder.encoding_, encoder._positions, encoder.left_out_)
    return write_columns(encoder) | fields


def read_encoder(record: Record, encoder: Any) -> None:
    encoding = read_encoding(record)
    width = record.integer("n_features", len(encoding.names), limits.COLUMNS)
    encoder.columns_, encoder.categories_ = encoding.names, encoding.categories
    encoder.fills_ = encoding.fills
    encoder.left_out_ = dict(record.items("left_out"))
    encoder._positions = record.positions("positions", (len(encoding.names),), width).tolist()
    read_columns(record, encoder, width)
