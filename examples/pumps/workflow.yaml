# Holds Tuesday's readings to the schema of Monday's. It repairs one, and prints those that it rejects.
version: 1
name: pumps
operators:
  - {name: readings, type: source, from: data/tuesday.csv.gz, time: time} # made up by `go run ./examples/pumps/generate`

  - name: clean
    type: validate
    input: readings
    schema: schema.json # from weir quality infer data/monday.csv.gz
    rules:
      - name: mode is known
        check: mode IS NOT NULL
        repair: ["CASE WHEN rpm > 1400 THEN 'fast' ELSE 'slow' END AS mode"]
      - {name: flow follows speed, check: abs(flow - rpm / 40.0) < 5}

  - {name: faults, type: sink, input: clean.rejected, to: "-"}
  - {name: kept, type: sink, input: clean, to: /dev/null}
