-- lag in time order
-- lateness: 3m
-- stream: ais
SELECT * FROM (SELECT mmsi, time, time - lag(time) OVER w AS pause, sog - lag(sog) OVER w AS gain FROM {ais} WINDOW w AS (PARTITION BY mmsi ORDER BY time)) t
WHERE pause > INTERVAL '1' HOUR OR pause IS NULL

-- distance sailed
-- lateness: 3m
WITH legs AS (SELECT mmsi, st_distance(lat, lon, lag(lat) OVER w, lag(lon) OVER w) AS leg FROM {ais} WHERE abs(lat) <= 90 AND abs(lon) <= 180 WINDOW w AS (PARTITION BY mmsi ORDER BY time))
SELECT mmsi, sum(leg) AS metres FROM legs GROUP BY mmsi HAVING sum(leg) > 1000
-- duckdb
WITH legs AS (SELECT mmsi, metres(lat, lon, lag(lat) OVER w, lag(lon) OVER w) AS leg FROM ais WHERE abs(lat) <= 90 AND abs(lon) <= 180 WINDOW w AS (PARTITION BY mmsi ORDER BY time))
SELECT mmsi, sum(leg) AS metres FROM legs GROUP BY mmsi HAVING sum(leg) > 1000

-- lag and lead with offsets and defaults
SELECT day, ibm / lag(ibm) OVER w - 1 AS daily, lag(ibm, 5, 0) OVER w AS before, lead(ibm, 2) OVER w AS after FROM {closes} WINDOW w AS (ORDER BY day) ORDER BY day

-- row_number
-- lateness: 3m
SELECT mmsi, time, row_number() OVER (PARTITION BY mmsi ORDER BY time) AS n FROM {ais} QUALIFY n % 500 = 1

-- the latest row of each key
SELECT mmsi, time, lat, lon FROM {ais} QUALIFY row_number() OVER (PARTITION BY mmsi ORDER BY time DESC) = 1

-- ranks with ties and NULLs
SELECT payment_type, trip_seconds, rank() OVER w AS place, dense_rank() OVER w AS level FROM {taxi2} WINDOW w AS (PARTITION BY payment_type ORDER BY trip_seconds DESC)

-- running aggregates include peers
-- lateness: 0s
-- stream: trades
SELECT * FROM (
  SELECT symbol, ms, volume, sum(volume) OVER w AS total, count(*) OVER w AS n, max(price_e4) OVER w AS high, avg(price_e4) OVER w AS mean
  FROM (SELECT *, epoch_ms(ms) AS t FROM {trades}) s WINDOW w AS (PARTITION BY symbol ORDER BY t)
) r WHERE volume > 5000

-- a frame of rows
SELECT day, avg(aapl) OVER w AS mean, min(aapl) OVER w AS low, stddev(aapl) OVER w AS spread, corr(aapl, ibm) OVER (ORDER BY day ROWS 59 PRECEDING) > 0.5 AND day > 2 AS together
FROM {closes} WINDOW w AS (ORDER BY day ROWS BETWEEN 19 PRECEDING AND CURRENT ROW)

-- a frame of time
-- lateness: 3m
SELECT mmsi, time, count(*) OVER w AS n, max(sog) OVER w AS top FROM {ais} WHERE sog > 19
WINDOW w AS (PARTITION BY mmsi ORDER BY time RANGE BETWEEN INTERVAL '10' MINUTE PRECEDING AND CURRENT ROW)

-- whole partitions
SELECT company, fare, fare / sum(fare) OVER () AS share, count(*) FILTER (WHERE tips > 0) OVER (PARTITION BY company) AS tipped FROM {taxi2}

-- OVER of aggregates
SELECT trip_start_month, sum(count(*)) OVER (ORDER BY trip_start_month) AS so_far, rank() OVER (ORDER BY sum(fare) DESC) AS place FROM {taxi} GROUP BY 1 ORDER BY place

-- the busiest ships of each window
-- lateness: 3m
-- stream: ais
SELECT window_start, mmsi, count(*) AS n FROM tumble({ais}, time, INTERVAL '1' HOUR) GROUP BY window_start, mmsi
QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY count(*) DESC, mmsi) <= 3 ORDER BY window_start, n DESC, mmsi
-- duckdb
SELECT * EXCLUDE (place) FROM (
  SELECT *, row_number() OVER (PARTITION BY window_start ORDER BY n DESC, mmsi) AS place
  FROM (SELECT date_trunc('hour', time) AS window_start, mmsi, count(*) AS n FROM ais GROUP BY ALL)
) WHERE place <= 3 ORDER BY window_start, n DESC, mmsi

-- the change from one window to the next
-- lateness: 3m
SELECT window_start, count(*) - lag(count(*)) OVER (ORDER BY window_start) AS change FROM tumble({ais}, time, INTERVAL '1' HOUR) GROUP BY window_start
-- duckdb
SELECT w AS window_start, n - lag(n) OVER (ORDER BY w) AS change FROM (SELECT date_trunc('hour', time) AS w, count(*) AS n FROM ais GROUP BY 1)
