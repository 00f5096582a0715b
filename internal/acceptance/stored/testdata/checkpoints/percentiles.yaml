network: {sites: [{name: here, platforms: [{type: embedded, cores: 1}]}]}
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 10/s}
  - {name: shares, type: aggregate, input: a, by: [k], select: ["percentile_cont(x, 0.3)", "quantile_cont(x, 0.4)", "percentile_disc(x, 0.6)", "quantile_disc(x, 0.7)"]}
  - {name: shares_out, type: sink, input: shares, to: out-shares.csv}
