network:
  sites: [{name: here, platforms: [{type: embedded, cores: 1}]}, {name: there, platforms: [{type: embedded, cores: 1}]}]
  links: [{between: [here, there], latency: 1ms, bandwidth: 1Gbit/s}]
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 10/s, site: here}
  - {name: b, type: source, from: b-*.csv, time: t, lateness: 90s, rate: 10/s, site: there}
  - {name: both, type: union, input: [a, b]}
  - {name: pushed, type: pattern, input: both, by: [k], within: 2m, match: "SEQ(low+, odd, high)", events: {low: v < 3, odd: x > 70, high: v > low.v + 15}, select: ["count(low.*) AS lows", odd.x], steps: [[low, odd, high]]}
  - {name: pulled, type: pattern, input: both, by: [k], within: 2m, match: "SEQ(low+, odd, high)", events: {low: v < 3, odd: x > 70, high: v > low.v + 15}, select: ["count(low.*) AS lows", odd.x], steps: [odd, [low, high]]}
  - {name: lull, type: pattern, input: [a, b], from: {call: a}, by: [k], within: 30s, selection: any, disjoint: true, match: "SEQ(call, NOT b)", events: {call: s = 'red'}, steps: [[call, b]]}
  - {name: dip, type: pattern, input: a, by: [s], selection: strict, skip: to last up, match: "top down+ up+", events: {top: "true", down: v < prev(v), up: v > prev(v)}, select: ["min(v) AS least"]}
  - {name: odds, type: forecast, input: a, by: [k], within: 5m, match: "SEQ(low, high)", events: {low: v < 0, high: v > 20}, horizon: 4, depth: 2}
  - {name: crowd, type: threshold, input: both, by: [s], window: {size: 2m, slide: 1m}, each: "poisson(x)", certainty: 0.6, above: 800, strategy: push}
  - {name: summed, type: threshold, input: both, by: [s], window: {size: 2m, slide: 1m}, each: "poisson(x)", certainty: 0.6, above: 850, strategy: sums}
  - {name: watched, type: threshold, input: both, by: [s], window: {size: 2m, slide: 1m}, each: "poisson(x)", certainty: 0.6, above: 900, strategy: in-situ}
  - {name: pushed_out, type: sink, input: pushed, to: out-pushed.csv}
  - {name: pulled_out, type: sink, input: pulled, to: out-pulled.csv}
  - {name: lull_out, type: sink, input: lull, to: out-lull.csv}
  - {name: dip_out, type: sink, input: dip, to: out-dip.csv}
  - {name: odds_out, type: sink, input: odds, to: out-odds.csv}
  - {name: crowd_out, type: sink, input: crowd, to: out-crowd.csv}
  - {name: summed_out, type: sink, input: summed, to: out-summed.csv}
  - {name: watched_out, type: sink, input: watched, to: out-watched.csv}
