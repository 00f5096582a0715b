goal: {minimize: memory, limits: {error: 0.1}}
network: {sites: [{name: here, platforms: [{type: embedded, cores: 1}]}]}
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 10/s}
  - {name: rough, type: aggregate, input: a, by: [k], window: {size: 10m}, select: ["count(DISTINCT x) AS n", "median(x) AS middle"]}
  - {name: rough_counts, type: frequency, input: a, of: [s], per: 10m}
  - {name: counts, type: frequency, input: a, of: [k]}
  - {name: drawn, type: chain-sample, input: a, of: v, by: [s], last: 20, every: 5, error: 0.5}
  - {name: route, type: trajectory, input: a, by: [k], lat: v, lon: x, error: 5000km}
  - {name: lines, type: series, input: a, by: [k], value: x, step: 30s, hold: 3m, window: {size: 4m, slide: 1m}}
  - {name: minutes, type: source, from: b-*.csv, time: "date_trunc('minute', t) AS minute", lateness: 1m, rate: 10/s}
  - {name: alike, type: correlate, input: minutes, of: id, series: "point(x, id, k * 30, 50)", above: 0.9, strategy: dft}
  - {name: paired, type: correlate, input: minutes, of: id, series: "point(x, id, k * 30, 50)", above: 0.95, strategy: every-pair}
  - {name: rough_out, type: sink, input: rough, to: out-rough.csv}
  - {name: rough_counts_out, type: sink, input: rough_counts, to: out-rough_counts.csv}
  - {name: counts_out, type: sink, input: counts, to: out-counts.csv}
  - {name: drawn_out, type: sink, input: drawn, to: out-drawn.csv}
  - {name: route_out, type: sink, input: route, to: out-route.csv}
  - {name: lines_out, type: sink, input: lines, to: out-lines.csv}
  - {name: alike_out, type: sink, input: alike, to: out-alike.csv}
  - {name: paired_out, type: sink, input: paired, to: out-paired.csv}
