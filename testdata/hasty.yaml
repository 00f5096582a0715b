goal: {limits: {latency: 1ns}}
operators:
  - {name: reports, type: source, from: ../examples/ships/data/north.csv.gz, rate: 100/s}
  - {name: out, type: sink, input: reports, to: "-"}
