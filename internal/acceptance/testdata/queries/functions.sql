-- integer arithmetic
SELECT ms / 60000 AS minutes, -ms % 7 AS rest, price_e4 * volume - 1 AS worth, mod(volume, 300) AS odd, abs(100 - volume) AS gap, sign(volume - 30000) AS side
FROM {trades} WHERE volume > 20000

-- rounding
SELECT floor(lon) AS down, ceil(lon) AS up, trunc(lon) AS cut, round(lat, 3) AS near, round(lon) AS whole FROM {ais} WHERE sog > 24

-- powers and logarithms
SELECT sqrt(fare) AS a, cbrt(fare) AS b, power(fare, 1.5) AS c, fare ^ 2 AS d, exp(fare / 100) AS e, ln(fare) AS f, log(fare) AS g, log2(fare) AS h, log(3, fare) AS i
FROM {taxi} WHERE fare > 45

-- trigonometry
SELECT sin(radians(cog)) AS a, cos(radians(cog)) AS b, tan(lat / 100) AS c, degrees(atan2(lat, lon)) AS d, asin(sog / 103) AS e, acos(sog / 103) AS f, atan(sog) / pi() AS g, tanh(sog / 50) AS h
FROM {ais} WHERE sog > 24

-- choices
SELECT coalesce(company, payment_type) AS who, nullif(trip_seconds, 0) AS seconds, greatest(fare, tips * 5, dropoff_community_area) AS most, least(trip_seconds, dropoff_community_area) AS fewest
FROM {taxi} WHERE trip_start_hour = 5

-- casts
SELECT CAST(ship_type AS bigint) AS kind, mmsi::varchar AS id, CAST(time AS date) AS day, heading::double / 7 AS part, CAST(lat AS bigint) AS whole, sog::decimal(9, 1) AS exact, nav_status::boolean AS flag
FROM {ais} WHERE sog > 24

-- exact money
SELECT payment_type, sum(fare::decimal(9, 2)) AS total, sum(tips::decimal(9, 2) * 1.1) AS raised, max(fare::decimal(9, 2) - 0.05) AS top FROM {taxi} GROUP BY 1

-- cutting strings
SELECT DISTINCT upper(company) AS a, lower(company) AS b, length(company) AS c, substring(company, 3, 6) AS d, left(company, 4) AS e, right(company, -4) AS f,
  split_part(company, ' ', 3) AS g, strpos(company, 'Taxi') AS h, position('a' IN company) AS i, trim(company, 'TOn') AS j, reverse(company) AS k
FROM {taxi}

-- building strings
SELECT DISTINCT concat(company, '/', payment_type) AS a, company || '/' || trip_start_day AS b, concat_ws('-', company, payment_type) AS c, replace(payment_type, ' ', '') AS d,
  lpad(payment_type, 8, '*') AS e, rpad(payment_type, 8, '.') AS f, repeat('ab', trip_start_day - 1) AS g, md5(company) AS h, starts_with(company, 'Op') AS i
FROM {taxi}

-- regular expressions
SELECT DISTINCT regexp_replace(sector, '([A-Z])[a-z]+ ?', '\1', 'g') AS initials, sector ~ 'ials$' AS ending FROM {sectors}
-- duckdb
SELECT DISTINCT regexp_replace(sector, '([A-Z])[a-z]+ ?', '\1', 'g') AS initials, regexp_matches(sector, 'ials$') AS ending FROM sectors

-- parts of times
WITH trips AS (SELECT epoch_ms(trip_start_timestamp * 1000) AS t FROM {taxi} WHERE fare > 30)
SELECT year(t) AS a, month(t) AS b, day(t) AS c, hour(t) AS d, minute(t) AS e, extract(dow FROM t) AS f, extract(doy FROM t) AS g, date_part('week', t) AS h,
  extract(quarter FROM t) AS i, extract(isoyear FROM t) AS j, epoch(t) AS k, date_trunc('week', t) AS l, date_trunc('month', t) AS m
FROM trips

-- arithmetic on times
SELECT time + INTERVAL '90' MINUTE AS later, time - INTERVAL '4' MONTH AS earlier, time - TIMESTAMP '2018-06-02 12:00:00' AS since, time::date - DATE '2018-01-01' AS days, epoch_ms(time) AS ms,
  time_bucket(INTERVAL '15' MINUTE, time) AS quarter, make_date(2018, nav_status % 12 + 1, 28) AS made
FROM {ais} WHERE sog > 23 AND time BETWEEN '2018-06-01 12:00' AND '2018-06-04'

-- times from seconds, and as text
SELECT to_timestamp(trip_start_timestamp) AS t, to_char(to_timestamp(trip_start_timestamp), 'Dy DD Mon YYYY HH24:MI') AS text FROM {taxi} WHERE fare > 50
-- duckdb
SELECT make_timestamp(trip_start_timestamp * 1000000) AS t, strftime(t, '%a %d %b %Y %H:%M') AS text FROM taxi WHERE fare > 50

-- distances
SELECT fare, st_distance(pickup_latitude, pickup_longitude, dropoff_latitude, dropoff_longitude) AS metres FROM {taxi} WHERE trip_start_month = 2
-- duckdb
SELECT fare, metres(pickup_latitude, pickup_longitude, dropoff_latitude, dropoff_longitude) AS metres FROM taxi WHERE trip_start_month = 2

-- ships near a harbour
SELECT mmsi, count(*) AS n FROM {ais} WHERE abs(lat) <= 90 AND abs(lon) <= 180 AND st_distance(lat, lon, 34.405, -119.69) < 15000 GROUP BY mmsi
-- duckdb
SELECT mmsi, count(*) AS n FROM ais WHERE abs(lat) <= 90 AND abs(lon) <= 180 AND metres(lat, lon, 34.405, -119.69) < 15000 GROUP BY mmsi
