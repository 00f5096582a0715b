"""Has Arrow and DuckDB write the same rows as Parquet in every way they can: write_parquet.py FOLDER ROWS. Prints the rows."""

import itertools
import json
import random
import sys
from typing import Any

import duckdb
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

CODECS = ["none", "snappy", "gzip", "zstd", "brotli", "lz4"]
ENCODINGS: dict[str, dict[str, Any]] = {
    "dictionary": {},
    "overflow": {"dictionary_pagesize_limit": 200, "write_page_checksum": True},
    "plain": {"column_encoding": "PLAIN"},
    "delta": {"column_encoding": {"id": "DELTA_BINARY_PACKED", "name": "DELTA_BYTE_ARRAY", "same": "DELTA_LENGTH_BYTE_ARRAY", "on": "RLE"}},
    "split": {"column_encoding": {"id": "BYTE_STREAM_SPLIT", "share": "BYTE_STREAM_SPLIT"}},
}


def row(n: int, dice: random.Random) -> dict[str, Any]:
    def maybe(value: object) -> object:
        return None if dice.random() < 0.2 or n // 700 == 1 else value  # some pages have no values

    return {
        "id": n * n - dice.randrange(50),
        "name": maybe(f"ship {dice.randrange(n + 1)}"),
        "same": maybe("x"),
        "on": maybe(n % 100 > 40 or dice.random() < 0.5),
        "share": maybe(dice.randrange(9) / 4),
        "levels": maybe([maybe([maybe(n % 7)] * dice.randrange(3)) for _ in range(dice.randrange(3))]),
    }


def main(folder: str, count: int) -> None:
    dice = random.Random(1)
    rows = [row(n, dice) for n in range(count)]
    table = pa.Table.from_pylist(rows)
    for codec, version, (name, options) in itertools.product(CODECS, ["1.0", "2.0"], ENCODINGS.items()):
        pq.write_table(
            table,
            f"{folder}/arrow-{codec}-{version}-{name}.parquet",
            compression=codec,
            data_page_version=version,
            use_dictionary="column_encoding" not in options,
            max_rows_per_page=300,
            row_group_size=2000,
            write_statistics=False,
            store_schema=False,
            **options,
        )
    for codec, version in itertools.product(["uncompressed", *CODECS[1:]], ["v1", "v2"]):
        path = f"{folder}/duckdb-{codec}-{version}.parquet"
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' (COMPRESSION {codec}, PARQUET_VERSION {version})")
    for values in rows:
        print(*(json.dumps(value, separators=(",", ":")) for value in values.values()))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
