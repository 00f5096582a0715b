# Twenty operators with three sources, two joins and two shared streams, for planning over the Kdl network.
name: payments
operators:
  - {name: north, type: source, from: north.csv, site: Minneapolis, rate: 40000/s, time: at, lateness: 5s,
     columns: {at: time, card: int, shop: int, amount: float, country: string}}
  - {name: south, type: source, from: south.csv, site: Houston, rate: 60000/s, time: at, lateness: 5s,
     columns: {at: time, card: int, shop: int, amount: float, country: string}}
  - {name: shops, type: source, from: shops.csv, site: Tulsa, rate: 100/s, columns: {shop: int, trade: string, risk: float}}
  - {name: payments, type: union, input: [north, south]}
  - {name: once, type: dedupe, input: payments, by: [card, at]}
  - {name: priced, type: map, input: once, select: [at, card, shop, amount * 1.1 AS cost, country]}
  - {name: known, type: join, input: [priced, shops], by: [shop]}
  - {name: risky, type: filter, input: known, where: risk * cost > 40}
  - {name: spree, type: aggregate, input: risky, by: [card], window: {size: 1m}, select: ["count(*) AS buys", "sum(cost) AS spent"]}
  - {name: suspects, type: filter, input: spree, where: buys > 5}
  - {name: alerts, type: sink, input: suspects, to: alerts.csv, site: Chicago}
  - {name: trades, type: aggregate, input: known, by: [trade], window: {size: 1m}, select: ["sum(cost) AS turnover"]}
  - {name: leaders, type: top-k, input: trades, k: 10, by: [window_start], order: [turnover DESC]}
  - {name: board, type: sink, input: leaders, to: board.csv, site: Nashville}
  - {name: abroad, type: filter, input: priced, where: country <> 'US'}
  - {name: countries, type: aggregate, input: abroad, by: [country], window: {size: 1m}, select: ["avg(cost) AS mean"]}
  - {name: compared, type: join, input: [countries, leaders], by: [window_start]}
  - {name: shares, type: map, input: compared, select: [window_start, country, trade, mean / (turnover + 1) AS share]}
  - {name: notable, type: filter, input: shares, where: share > 0.01}
  - {name: report, type: sink, input: notable, to: report.csv, site: Memphis}
