"""Answers the tests' questions with TFDV's own protocol buffers, and with NumPy and SciPy."""

import csv
import json
import sys
from collections import Counter
from typing import Any


def protos(question: dict[str, Any]) -> dict[str, Any]:
    """Parses strictly, and writes each schema back in both spellings."""
    from google.protobuf import json_format  # type: ignore[import-untyped]
    from tensorflow_metadata.proto.v0 import anomalies_pb2, schema_pb2  # type: ignore[import-untyped]

    for anomalies in question["Anomalies"]:
        json_format.ParseDict(anomalies, anomalies_pb2.Anomalies())
    schemas = [json_format.ParseDict(schema, schema_pb2.Schema()) for schema in question["Schemas"]]
    known = anomalies_pb2.AnomalyInfo.Type.keys() + anomalies_pb2.DriftSkewInfo.Measurement.Type.keys()
    return {
        "Camel": [json_format.MessageToDict(s) for s in schemas],
        "Snake": [json_format.MessageToDict(s, preserving_proto_field_name=True, use_integers_for_enums=True) for s in schemas],
        "Unknown": [code for code in question["Codes"] if code not in known],
    }


def distances(question: dict[str, Any]) -> dict[str, Any]:
    """Compares each column of two files: by value, or between the edges that it is given."""
    import numpy as np
    from scipy.spatial import distance  # type: ignore[import-untyped]

    files = []
    for path in question["Paths"]:
        with open(path, encoding="utf-8", newline="") as text:
            files.append(list(csv.DictReader(text)))
    answer = {}
    for name, edges in question["Edges"].items():
        sides: list[Any] = [[row[name] for row in rows if row[name]] for rows in files]
        if not all(sides):
            continue
        deciles = []
        if edges:
            sides = [np.array(side, dtype=float) for side in sides]
            weights = np.concatenate([np.full(len(side), 1 / len(side)) for side in sides])
            deciles = np.unique(np.quantile(np.concatenate(sides), np.arange(1, 10) / 10, weights=weights, method="inverted_cdf")).tolist()
            sides = [np.digitize(side, edges, right=True).tolist() for side in sides]
        counts = [Counter(side) for side in sides]
        p, q = (np.array([count[key] for key in counts[0] + counts[1]]) / count.total() for count in counts)
        answer[name] = {"Distances": [distance.chebyshev(p, q), distance.jensenshannon(p, q, base=2) ** 2], "Deciles": deciles}
    return answer


if __name__ == "__main__":
    json.dump({"protos": protos, "distances": distances}[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
