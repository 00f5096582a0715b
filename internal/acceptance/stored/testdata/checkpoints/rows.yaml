network: {sites: [{name: here, platforms: [{type: embedded, cores: 1}]}]}
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 10/s}
  - {name: b, type: source, from: b-*.csv, time: t, lateness: 20s, rate: 10/s}
  - {name: both, type: union, input: [a, b]}
  - {name: chosen, type: filter, input: both, where: "(v BETWEEN -8 AND 25 OR v IS NULL) AND s NOT IN ('grey', 'it''s') AND NOT s LIKE 'x%' AND s IS DISTINCT FROM 'pink' AND t > TIMESTAMP '2020-01-01 00:00:00'"}
  - {name: spelled, type: map, input: chosen, select: [id, t, "CASE WHEN v >= 0 THEN 'up' ELSE upper(s) || '!' END AS \"Way\"", "CAST(-x * (k + 1) / 2.5 % 7 AS decimal(10, 2)) AS d", "t + INTERVAL '90' MINUTE AS later", "extract(minute FROM t) AS m", "point(id, k) AS pair", "coalesce(v, 0)::float <> 1e3 AS odd"]}
  - {name: each, type: unnest, input: spelled, list: pair}
  - {name: sound, type: validate, input: each, rejects: out-rejected.csv, rules: [{check: m < 12}, {name: small, check: id < 100, repair: [0 AS id]}]}
  - {name: timed, type: window, input: sound, size: 1h, slide: 30m}
  - {name: timed_out, type: sink, input: timed, to: out-timed.csv}
