-- tumble by ship
-- lateness: 3m
-- stream: ais
SELECT mmsi, window_start, count(*) AS reports, avg(sog) AS mean FROM tumble({ais}, time, INTERVAL '10' MINUTE) WHERE sog > 2 GROUP BY mmsi, window_start
-- duckdb
SELECT mmsi, make_timestamp(epoch_us(time) / 600000000 * 600000000) AS window_start, count(*) AS reports, avg(sog) AS mean FROM ais WHERE sog > 2 GROUP BY ALL

-- tumble of an odd size, in order
-- lateness: 3m
SELECT window_start, window_end, count(DISTINCT mmsi) AS ships, median(sog) AS middle FROM tumble({ais}, time, INTERVAL '47' MINUTE) GROUP BY window_start, window_end ORDER BY window_start
-- duckdb
SELECT make_timestamp(k * 2820000000) AS window_start, make_timestamp((k + 1) * 2820000000) AS window_end, count(DISTINCT mmsi) AS ships, median(sog) AS middle
FROM (SELECT *, epoch_us(time) / 2820000000 AS k FROM ais) GROUP BY k ORDER BY k

-- zigzags
-- lateness: 3m
SELECT mmsi, window_end, circular_var(cog) AS spread FROM tumble({ais}, time, INTERVAL '10' MINUTE) WHERE sog > 2 AND cog < 360
GROUP BY mmsi, window_end HAVING count(*) >= 5 AND circular_var(cog) > 0.3
-- duckdb
SELECT mmsi, time_bucket(INTERVAL 10 MINUTE, time) + INTERVAL 10 MINUTE AS window_end, 1 - sqrt(sum(sin(radians(cog))) ^ 2 + sum(cos(radians(cog))) ^ 2) / count(*) AS spread
FROM ais WHERE sog > 2 AND cog < 360 GROUP BY 1, 2 HAVING count(*) >= 5 AND spread > 0.3

-- tumble by a computed time
-- lateness: 0s
-- stream: trades
WITH ticks AS (SELECT *, epoch_ms(ms) AS t FROM {trades})
SELECT symbol, window_start, min(price_e4) AS low, max(price_e4) AS high, sum(volume) AS volume FROM tumble(ticks, t, INTERVAL '1' MINUTE) GROUP BY ALL
-- duckdb
SELECT symbol, epoch_ms(ms - ms % 60000) AS window_start, min(price_e4) AS low, max(price_e4) AS high, sum(volume) AS volume FROM trades GROUP BY ALL

-- tumble over rows in no order
-- lateness: 1500d
SELECT window_start, sum(fare) AS fares FROM tumble((SELECT to_timestamp(trip_start_timestamp) AS t, fare FROM {taxi}), t, INTERVAL '7' DAY) GROUP BY window_start
-- duckdb
SELECT epoch_ms(trip_start_timestamp / 604800 * 604800000) AS window_start, sum(fare) AS fares FROM taxi GROUP BY 1

-- tumble over a union
-- lateness: 0s
WITH events AS (SELECT epoch_ms(ms) AS t, 'trade' AS kind FROM {trades} UNION ALL SELECT epoch_ms(ms), 'quote' FROM {quotes})
SELECT window_start, kind, count(*) AS n FROM tumble(events, t, INTERVAL '5' MINUTE) GROUP BY window_start, kind
-- duckdb
SELECT epoch_ms(ms / 300000 * 300000) AS window_start, kind, count(*) AS n FROM (SELECT ms, 'trade' AS kind FROM trades UNION ALL SELECT ms, 'quote' FROM quotes) GROUP BY ALL

-- an aggregate that reads the bounds
-- lateness: 3m
SELECT window_start, min(time - window_start) AS first, count(*) AS n FROM tumble({ais}, time, INTERVAL '1' HOUR) WHERE hour(window_end) < 12 GROUP BY window_start
-- duckdb
SELECT w AS window_start, min(time - w) AS first, count(*) AS n FROM (SELECT *, date_trunc('hour', time) AS w FROM ais) WHERE (hour(w) + 1) % 24 < 12 GROUP BY w

-- windows of windows
-- lateness: 3m
-- stream: ais
WITH minutes AS (SELECT window_start AS minute, count(*) AS n FROM tumble({ais}, time, INTERVAL '1' MINUTE) GROUP BY window_start)
SELECT window_start, max(n) AS peak FROM tumble(minutes, minute, INTERVAL '1' HOUR) GROUP BY window_start
-- duckdb
SELECT date_trunc('hour', m) AS window_start, max(n) AS peak FROM (SELECT date_trunc('minute', time) AS m, count(*) AS n FROM ais GROUP BY 1) GROUP BY 1

-- hop
-- lateness: 3m
-- stream: ais
SELECT ship_type, window_start, count(*) AS n, stddev(sog) AS spread, count(DISTINCT mmsi) AS ships
FROM hop({ais}, time, INTERVAL '30' MINUTE, INTERVAL '2' HOUR) GROUP BY ship_type, window_start
-- duckdb
SELECT ship_type, time_bucket(INTERVAL 30 MINUTE, time) - to_minutes(30 * k) AS window_start, count(*) AS n, stddev(sog) AS spread, count(DISTINCT mmsi) AS ships
FROM ais, range(4) r(k) GROUP BY ALL

-- hop whose slide does not divide its size
-- lateness: 0s
SELECT window_start, window_end, max(bid_e4) AS bid, count(*) AS n
FROM hop((SELECT epoch_ms(ms) AS t, bid_e4 FROM {quotes}), t, INTERVAL '4' MINUTE, INTERVAL '10' MINUTE) GROUP BY 1, 2
-- duckdb
SELECT epoch_ms(s) AS window_start, epoch_ms(s + 600000) AS window_end, max(bid_e4) AS bid, count(*) AS n
FROM range(0, 86400000, 240000) r(s) JOIN quotes ON ms >= s AND ms < s + 600000 GROUP BY s

-- hop with no aggregate
SELECT mmsi, time, window_start, window_end FROM hop({ais}, time, INTERVAL '20' MINUTE, INTERVAL '1' HOUR) WHERE sog > 25
-- duckdb
SELECT mmsi, time, time_bucket(INTERVAL 20 MINUTE, time) - to_minutes(20 * k) AS window_start, window_start + INTERVAL 1 HOUR AS window_end FROM ais, range(3) r(k) WHERE sog > 25

-- sessions by ship
-- lateness: 3m
-- stream: ais
SELECT mmsi, window_start, window_end, count(*) AS n, max(sog) AS top FROM session({ais}, time, INTERVAL '30' MINUTE) WHERE sog > 1 GROUP BY mmsi, window_start, window_end
-- duckdb
WITH marked AS (SELECT *, coalesce(time - lag(time) OVER (PARTITION BY mmsi ORDER BY time) > INTERVAL 30 MINUTE, false) AS fresh FROM ais WHERE sog > 1),
  numbered AS (SELECT *, sum(fresh::int) OVER (PARTITION BY mmsi ORDER BY time) AS visit FROM marked)
SELECT mmsi, min(time) AS window_start, max(time) + INTERVAL 30 MINUTE AS window_end, count(*) AS n, max(sog) AS top FROM numbered GROUP BY mmsi, visit

-- sessions with no key, and pauses of exactly the gap
SELECT window_start, sum(fare) AS fares FROM session((SELECT to_timestamp(trip_start_timestamp) AS t, fare FROM {taxi}), t, INTERVAL '6' HOUR) GROUP BY window_start
-- duckdb
WITH marked AS (SELECT trip_start_timestamp AS s, fare, coalesce(s - lag(s) OVER (ORDER BY s) > 21600, false) AS fresh FROM taxi),
  numbered AS (SELECT *, sum(fresh::int) OVER (ORDER BY s) AS burst FROM marked)
SELECT epoch_ms(min(s) * 1000) AS window_start, sum(fare) AS fares FROM numbered GROUP BY burst
