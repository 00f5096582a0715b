"""The inputs and queries that the cost estimates are held to. Calibration runs none of them, and sees none of their data."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

# DuckDB runs in a process of its own, which keeps this one small. Hashes stand in for random numbers, so that the rows never change.
MAKE = """
import duckdb
db = duckdb.connect()
db.execute('''
    SET TimeZone = 'UTC'; SET enable_progress_bar = false;
    COPY (FROM 'ships.csv') TO 'ships.parquet';
    COPY (FROM 'ships.csv' LIMIT 1000000) TO 'ships.jsonl' (TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ');
    CREATE TABLE orders AS SELECT i AS id, TIMESTAMP '2025-01-01' + i * INTERVAL 20 MILLISECOND AS at, hash(i) % 300000 AS customer,
        'item-' || (hash(i, 1) % 5000) * (hash(i, 2) % 5000) // 5000 AS item, (hash(i, 3) % 50000) / 100 AS price, 1 + hash(i, 4) % 9 AS quantity,
        'https://shop.example/' || md5(i::VARCHAR)[:12] || ['/cart', '/search?q=boots', '/checkout'][1 + (hash(i, 5) % 3)::INT] AS url
        FROM range(2000000) t(i);
    COPY orders TO 'orders.csv';
    COPY (FROM orders LIMIT 700000) TO 'orders.csv.zst';
    COPY (SELECT i AS customer, 'region-' || hash(i) % 40 AS region, hash(i, 1) % 70 + 18 AS age FROM range(300000) t(i)) TO 'customers.csv';
''')
"""
# Real files are read several times over, to last long enough to time.
REAL = {
    "ais": ("ais/santa_barbara_2018_0601-0604.csv.gz", 2),
    "trades": ("stocks/trades_20131007.csv.gz", 6),
    "taxi": ("quality/taxi_train.csv", 100),
}

MINUTE = "INTERVAL '1' MINUTE"
# Each has its flags, if any, after the query.
FINITE: dict[str, tuple[str, ...]] = {
    "count": ("SELECT count(*), avg(sog) FROM 'ships.csv'",),
    "rare filter": ("SELECT * FROM 'ships.csv' WHERE sog > 19 AND heading < 20",),
    "copy": ("SELECT mmsi, time, lat, lon FROM 'ships.csv' WHERE sog > 12",),
    "minute windows": (
        f"SELECT mmsi, window_start, count(*), avg(sog) FROM tumble('ships.csv', time, {MINUTE}) WHERE sog > 2 GROUP BY ALL",
    ),
    "hour windows": (
        "SELECT mmsi, window_start, circular_var(cog) FROM tumble('ships.csv', time, INTERVAL '1' HOUR) GROUP BY ALL",
        "--lateness",
        "5s",
    ),
    "sliding": (
        f"SELECT mmsi, window_start, max(sog) FROM hop('ships.csv', time, {MINUTE}, INTERVAL '5' MINUTE) GROUP BY ALL",
        "--lateness",
        "5s",
    ),
    "sessions": (
        f"SELECT mmsi, window_start, count(*) FROM session('ships.csv', time, {MINUTE}) WHERE sog > 5 GROUP BY ALL",
        "--lateness",
        "5s",
    ),
    "top of each minute": (
        f"SELECT window_start, mmsi FROM tumble('ships.csv', time, {MINUTE}) QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY sog DESC) <= 3",
    ),
    "interval join": (
        """SELECT a.mmsi, b.cog FROM 'ships.csv' a JOIN 'ships.csv' b
           ON a.mmsi = b.mmsi AND b.time BETWEEN a.time AND a.time + INTERVAL '30' SECOND WHERE a.heading = 511""",
        "--lateness",
        "5s",
    ),
    "distance, Parquet": ("SELECT ship_type, avg(st_distance(lat, lon, 34, -119)) FROM 'ships.parquet' GROUP BY ALL",),
    "median, Parquet": ("SELECT mmsi, median(sog), stddev(cog) FROM 'ships.parquet' GROUP BY ALL",),
    "JSON": ("SELECT nav_status, count(*), max(lat) FROM 'ships.jsonl' GROUP BY ALL",),
    "JSON to Parquet": ("SELECT mmsi, sog, cog FROM 'ships.jsonl'", "--output", "out.parquet"),
    "many keys": ("SELECT customer, sum(price * quantity), count(*) FROM 'orders.csv' GROUP BY ALL",),
    "skewed text keys": ("SELECT item, sum(quantity) AS sold FROM 'orders.csv' GROUP BY ALL ORDER BY sold DESC LIMIT 20",),
    "distinct": ("SELECT DISTINCT customer, quantity > 5 FROM 'orders.csv'",),
    "pattern": ("SELECT id, upper(item) FROM 'orders.csv' WHERE url ~ '[0-9]{4}.*boots'",),
    "lookup": ("SELECT region, sum(price) FROM 'orders.csv' JOIN 'customers.csv' USING (customer) WHERE age > 30 GROUP BY ALL",),
    "sort": ("SELECT id, price FROM 'orders.csv' WHERE quantity > 6 ORDER BY price, id",),
    "running sum": ("SELECT id, sum(price) OVER (PARTITION BY item ORDER BY id) FROM 'orders.csv.zst'",),
    "zstd to JSON": ("SELECT id, item, price * quantity AS total FROM 'orders.csv.zst'", "--output", "out.jsonl"),
    "real AIS": ("SELECT mmsi, window_start, max(sog) FROM tumble('ais/*', time, INTERVAL '10' MINUTE) WHERE sog > 2 GROUP BY ALL",),
    "real trades": (
        "SELECT symbol, ms / 60000 AS minute, sum(price_e4 * volume) / sum(volume) FROM 'trades/*' WHERE volume > 0 GROUP BY ALL",
    ),
    "real taxis": ("SELECT company, payment_type, avg(fare), count(DISTINCT trip_start_hour) FROM 'taxi/*' GROUP BY ALL",),
}
# These read ships.csv from standard input, at a rate. Each has that rate, the goal, and the operators between source and sink.
LIVE: dict[str, tuple[int, str, str]] = {
    "filter, 2,000/s": (2_000, "minimize: cpu", "type: filter, where: sog > 2"),
    "filter, 100,000/s": (100_000, "minimize: cpu", "type: filter, where: sog > 2"),
    "map, 20,000/s": (20_000, "minimize: cpu", 'type: map, select: [mmsi, "st_distance(lat, lon, 34, -119) AS far"]'),
    "map within 5 ms": (20_000, "minimize: cpu, limits: {latency: 5ms}", "type: map, select: [mmsi, sog * 1.852 AS kmh]"),
    "windows, 50,000/s": (50_000, "minimize: cpu", 'type: aggregate, by: [mmsi], window: {size: 10s}, select: ["max(sog) AS top"]'),
}
# These are small enough for every plan to be run.
EVERY_PLAN = {
    "filter": "SELECT mmsi, lat FROM 'ships.parquet' WHERE sog > 15",
    "few keys": "SELECT ship_type, avg(sog) FROM 'ships.parquet' GROUP BY ALL",
    "many keys": "SELECT customer, max(price) FROM 'orders.csv.zst' GROUP BY ALL",
    "two keys of text": "SELECT item, quantity, count(*) FROM 'orders.csv' GROUP BY ALL",
    "lookup": "SELECT count(age) FROM 'orders.csv.zst' JOIN 'customers.csv' USING (customer)",
}


def prepare(folder: Path, generator: Path, data: Path) -> None:
    """Writes the inputs, unless they are there."""
    if (folder / "customers.csv").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for name, (path, copies) in REAL.items():
        (folder / name).mkdir(exist_ok=True)
        for copy in range(copies):
            link = folder / name / f"{copy}-{Path(path).name}"
            link.unlink(missing_ok=True)
            link.symlink_to(data / path)
    subprocess.run([generator, "-out", folder / "ships.csv", "-rows", "3000000"], check=True)
    subprocess.run([sys.executable, "-c", MAKE], cwd=folder, check=True)
