"""The baselines of the SKAB benchmark: range checks and PCA, each in several variants. It never sees a label."""

import json
import sys
from collections.abc import Callable

import numpy as np
import numpy.typing as npt
from sklearn.decomposition import PCA  # type: ignore[import-untyped]
from sklearn.preprocessing import StandardScaler  # type: ignore[import-untyped]

Array = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]
# Learns from the first rows, and returns some groups of signals for each of the second.
Detector = Callable[[Array, Array], list[Array]]

# These are Weir's, so that the baselines are smoothed and thresholded as it is.
FALSE_ALARMS, FOLDS = 0.001, 4
SPAN, LEVEL_SPAN, WIDENING_SPAN, WANDERING, LEAST_SCALE, LEAST_THRESHOLD, USUAL_SIZE = 12, 256, 400, 0.4, 0.4, 3.0, 0.8


def threshold(scores: Array) -> float:
    """Follows an exponential tail outwards from the highest held-out scores."""
    ranked, tail = np.sort(scores), max(10, len(scores) // 50)
    base = ranked[-tail - 1]
    return float(base + (ranked[-(tail // 2) - 1] - base) * np.log2(tail / (FALSE_ALARMS * len(scores))))


def averaged(rows: Array, start: Array) -> Array:
    out = np.empty_like(rows)
    for i, row in enumerate(rows):
        start = out[i] = start + (row - start) / SPAN
    return out


def rms(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.square(rows).mean(axis=0)))


def followed(signals: Array, scales: Array, wanders: Flags, limit: float) -> Array:
    """Weir's smoothing of each signal: its lasting shift and scatter, about a level that moves if the signal wanders."""
    level, shift, scatter, held = (np.zeros(signals.shape[1]) for _ in range(4))
    out = np.empty_like(signals)
    for i, row in enumerate(signals):
        widened = 1 + held / WIDENING_SPAN
        off = np.clip((row - level) / np.sqrt(widened), -3 * limit * scales, 3 * limit * scales)
        shift += (off - shift) / SPAN
        scatter += (np.abs(off) - USUAL_SIZE - scatter) / SPAN
        out[i] = np.maximum(np.abs(shift), 1.3 * (scatter + USUAL_SIZE / 2)) / scales
        odd = out[i] > limit
        level += wanders * ~odd * np.minimum(widened / LEVEL_SPAN, 1 / SPAN) * (row - level)
        held = np.where(wanders & odd, held + 1, held - held / SPAN)
    return out


def judge(held_out: Array, test: Array, order: float) -> dict[str, Flags]:
    """Flags rows by a norm of their signals, under each kind of smoothing."""

    def beyond(clean: Array, rows: Array, least: float) -> Flags:
        return np.asarray(np.linalg.norm(rows, order, axis=1) > max(threshold(np.linalg.norm(clean, order, axis=1)), least))

    flags = {"row by row": beyond(held_out, test, 0)}
    held_out, test = held_out / rms(held_out), test / rms(held_out)
    lasting = rms(averaged(held_out, np.zeros(held_out.shape[1])))
    scales = np.maximum(lasting, LEAST_SCALE)
    for name, wanders in {"smoothed": lasting < 0, "smoothed, levels followed": lasting > WANDERING}.items():
        clean = followed(held_out, scales, wanders, np.inf)
        limit = max(threshold(clean.max(axis=1)), LEAST_THRESHOLD)
        flags[name] = beyond(clean, followed(test, scales, wanders, limit), LEAST_THRESHOLD)
    return flags


def judge_groups(detector: Detector, train: Array, test: Array, order: float) -> list[dict[str, Flags]]:
    stretches = np.array_split(np.arange(len(train)), FOLDS)
    held_out = zip(*(detector(np.delete(train, rows, axis=0), train[rows]) for rows in stretches), strict=True)
    return [judge(np.vstack(parts), signals, order) for parts, signals in zip(held_out, detector(train, test), strict=True)]


def deviations(train: Array, rows: Array) -> list[Array]:
    return [StandardScaler().fit(train).transform(rows)]


def principal(kept: float) -> Detector:
    def detector(train: Array, rows: Array) -> list[Array]:
        """The squared norms of the two groups are T² and Q. Both lie along the columns, so that the folds' agree."""
        pca, scaled = PCA(kept).fit(deviations(train, train)[0]), deviations(train, rows)[0]
        scores = pca.transform(scaled)
        return [scores / np.sqrt(pca.explained_variance_) @ pca.components_, scaled - pca.inverse_transform(scores)]

    return detector


def outside(train: Array, test: Array) -> Flags:
    return np.asarray(((test < train.min(axis=0)) | (test > train.max(axis=0))).any(axis=1))


def baselines(train_path: str, test_path: str) -> dict[str, dict[str, list[bool]]]:
    train, test = (np.loadtxt(path, delimiter=";", skiprows=1, usecols=range(1, 9)) for path in (train_path, test_path))
    smooth = averaged(np.vstack([train, test]), train[0])
    ranges = {
        "least to greatest, row by row": outside(train, test),
        "least to greatest, smoothed": outside(*np.split(smooth, [len(train)])),
    }
    for measure, order in {"largest deviation": np.inf, "norm of deviations": 2}.items():
        ranges |= {f"{measure}, {name}": flags for name, flags in judge_groups(deviations, train, test, order)[0].items()}
    pcas = {}
    for kept in (0.7, 0.85):  # more would keep every column of some runs, and leave Q nothing
        t2, q = judge_groups(principal(kept), train, test, 2)
        for name in t2:
            pcas[f"T² or Q, {kept:.0%} kept, {name}"] = t2[name] | q[name]
            pcas[f"T² and Q, {kept:.0%} kept, {name}"] = t2[name] & q[name]
    return {
        family: {name: flags.tolist() for name, flags in variants.items()} for family, variants in {"range": ranges, "PCA": pcas}.items()
    }


if __name__ == "__main__":
    json.dump({"baselines": baselines}[sys.argv[1]](*json.load(sys.stdin)), sys.stdout)
