-- every column of a filtered file
SELECT * FROM {ais} WHERE sog > 25 AND cog < 360

-- no FROM
SELECT 7 / 2 AS whole, -7 % 3 AS rest, 'a' || 'b' AS text, NULL AS nothing, '' AS blank, DATE '2020-02-28' + 2 AS day

-- nothing matches
-- empty
SELECT mmsi FROM {ais} WHERE sog < 0

-- the first rows of a file
SELECT symbol, ms, volume FROM {trades} WHERE volume > 5000 LIMIT 20 OFFSET 300

-- DISTINCT with NULLs
SELECT DISTINCT payment_type, company FROM {taxi}

-- DISTINCT, sorted
SELECT DISTINCT ship_type, nav_status FROM {ais} ORDER BY ship_type DESC, 2

-- IN, BETWEEN and NOT
SELECT fare, tips, pickup_community_area FROM {taxi}
WHERE pickup_community_area IN (6, 7, 76) AND fare NOT BETWEEN 5 AND 40 AND payment_type NOT IN ('Cash', 'Dispute')

-- NOT IN with a NULL
-- empty
SELECT fare FROM {taxi} WHERE pickup_community_area NOT IN (6, NULL)

-- three-valued logic
SELECT company LIKE 'T%' OR trip_seconds > 600 AS either, NOT (company LIKE 'T%' AND dropoff_community_area = 8) AS neither,
  dropoff_community_area IS DISTINCT FROM pickup_community_area AS moved, (trip_seconds > 600) IS NOT TRUE AS brief, count(*) AS n
FROM {taxi} GROUP BY 1, 2, 3, 4

-- LIKE and ILIKE
SELECT DISTINCT company FROM {taxi} WHERE company LIKE '%Taxi A_____ation' OR company ILIKE '%inc%' AND company NOT LIKE 'Blue%'

-- IS NULL
SELECT fare, company, dropoff_latitude FROM {taxi} WHERE dropoff_latitude IS NULL AND company IS NOT NULL OR trip_seconds IS NULL

-- CASE in both forms
SELECT CASE WHEN sog < 0.5 THEN 'still' WHEN sog < 12 THEN 'slow' WHEN sog < 102 THEN 'fast' END AS pace,
  CASE nav_status WHEN 0 THEN 'under way' WHEN 1 THEN 'at anchor' ELSE 'other' END AS status, count(*) AS n
FROM {ais} GROUP BY pace, status

-- a guard before a division
SELECT fare, fare / trip_miles AS rate FROM {taxi} WHERE trip_miles <> 0 AND fare / trip_miles > 300

-- ORDER BY with NULLs at either end
SELECT company, payment_type, count(*) AS n FROM {taxi} GROUP BY ALL ORDER BY company NULLS FIRST, payment_type DESC

-- ORDER BY what is not selected
SELECT company FROM {taxi} GROUP BY company ORDER BY count(*) DESC, length(company), company

-- ORDER BY an alias that hides a column
SELECT DISTINCT -heading AS heading FROM {ais} ORDER BY heading

-- a large sort
-- lateness: 3m
-- stream: ais
SELECT time, mmsi, sog * 2 AS twice FROM {ais} WHERE sog > 19 ORDER BY time, mmsi, twice

-- top-k
SELECT symbol, ms, volume FROM {trades} ORDER BY volume DESC, ms, symbol LIMIT 25

-- top-k with an offset
SELECT mmsi, count(*) AS n FROM {ais} GROUP BY mmsi ORDER BY n DESC, mmsi LIMIT 10 OFFSET 40

-- a filter stays outside a limit
SELECT * FROM (SELECT mmsi, max(sog) AS top FROM {ais} GROUP BY mmsi ORDER BY top DESC, mmsi LIMIT 30) t WHERE mmsi % 2 = 0

-- UNION ALL by position
SELECT 'train' AS split, fare, trip_seconds FROM {taxi} WHERE fare > 60
UNION ALL SELECT 'eval', trip_seconds, tips FROM {taxi2} WHERE fare > 60
UNION ALL SELECT NULL, NULL, 1

-- UNION
SELECT company FROM {taxi} UNION SELECT company FROM {taxi2} UNION ALL SELECT 'Top Cab Affiliation' ORDER BY 1

-- an aggregate and a filter over a union
SELECT payment_type, count(*) AS n, avg(fare) AS mean, count(DISTINCT company) AS companies
FROM (SELECT * FROM {taxi} UNION ALL SELECT * FROM {taxi2}) t WHERE trip_miles > 1 GROUP BY payment_type

-- WITH, used twice
WITH ships(id, top) AS (SELECT mmsi, max(sog), count(*) AS n FROM {ais} WHERE sog < 100 GROUP BY mmsi),
  fleet AS (SELECT avg(top) AS usual FROM ships)
SELECT id, n, top - usual AS excess FROM ships, fleet WHERE top > usual

-- subqueries within subqueries
SELECT busy, count(*) AS ships FROM (SELECT n > 500 AS busy FROM (SELECT count(*) AS n FROM {ais} GROUP BY mmsi) a) b GROUP BY busy

-- names in another case, in a wide file
SELECT day AS day, aapl AS apple, "ALL" / Mmm AS ratio FROM {closes} WHERE aapl > 190

-- a constant guard before a constant division
-- empty
SELECT a.fare FROM {taxi} a JOIN {taxi2} b USING (company) WHERE a.fare > 500 AND 0 <> 0 AND 12 / 0 > 2

-- ties go to the earlier row
SELECT mmsi, time FROM {ais} WHERE sog > 20 ORDER BY nav_status DESC LIMIT 5000
-- duckdb
SELECT mmsi, time FROM ais WHERE sog > 20 ORDER BY nav_status DESC, rowid LIMIT 5000
