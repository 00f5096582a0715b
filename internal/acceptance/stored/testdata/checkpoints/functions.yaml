network: {sites: [{name: here, platforms: [{type: embedded, cores: 1}]}]}
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 10/s}
  - {name: exact, type: aggregate, input: a, by: [k], select: ["count(v)", "sum(v) AS v", "sum(x) AS x", "sum(x::decimal(10, 2)) AS d", "sum(t - date_trunc('minute', t)) AS i", "avg(v)", "min(s)", "max(t)", "bool_and(x > 1)", "every(x > 2)", "bool_or(x > 98)", "median(x)", "var_samp(x)", "variance(v)", "var_pop(x)", "stddev_samp(x)", "stddev(v)", "stddev_pop(x)", "covar_samp(x, v)", "covar_pop(x, v)", "corr(x, v)", "circular_var(x)", "circular_mean(x)", "quantile(x, 0.9)", "heavy_hitters(s, 0.3)", "kmeans(point(v, x), 2)", "series(x, t)"]}
  - {name: approximate, type: aggregate, input: a, select: ["approx_count_distinct(x)", "approx_quantile(x, 0.5)", "approx_heavy_hitters(s, 0.3)", "approx_kmeans(point(v, x), 2)"]}
  - {name: sketched, type: aggregate, input: a, select: ["sketch_distinct(hll(x, 0.1)) AS h", "sketch_distinct(fm(x, 0.2)) AS f", "sketch_join_size(ams(s, 0.3), ams(s, 0.3)) AS j", "sketch_frequency(count_min(s, 0.1), 'red') AS c", "sketch_contains(bloom(id, 200), 7) AS b", "sketch_frequency(lossy_counting(s, 0.05), 'red') AS l", "sketch_frequency(sticky_sampling(s, 0.2), 'red') AS y", "sketch_quantile(gk(x, 0.05), 0.5) AS g", "sketch_clusters(coreset(point(v, x), 2)) AS o"]}
  - {name: minutes, type: aggregate, input: a, window: {size: 1m}, select: ["hll(x, 0.1) AS h"]}
  - {name: merged, type: aggregate, input: minutes, select: ["sketch_distinct(merge_sketches(h)) AS n"]}
  - {name: exact_out, type: sink, input: exact, to: out-exact.csv}
  - {name: approximate_out, type: sink, input: approximate, to: out-approximate.csv}
  - {name: sketched_out, type: sink, input: sketched, to: out-sketched.csv}
  - {name: merged_out, type: sink, input: merged, to: out-merged.csv}
