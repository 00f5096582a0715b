# Every kind of state here is bounded in event time, while keys and ids never come back.
name: soak
delivery: exactly-once
operators:
  - name: events
    type: source
    from: kafka://${SOAK_BROKER}/${SOAK_RUN}-events
    format: csv
    columns: {id: integer, device: string, level: integer, ms: integer}
    time: epoch_ms(ms) AS time
    lateness: 1s
    idle: 1h
    rate: 2000/s
  - {name: fresh, type: dedupe, input: events, by: [id], within: 30s}

  - name: windows
    type: aggregate
    input: fresh
    by: [device]
    window: {size: 2m, slide: 1m}
    select: ["count(*) AS events", "sum(id) AS ids", "count(DISTINCT level) AS levels"]
  - {name: windows_out, type: sink, input: windows, to: "kafka://${SOAK_BROKER}/${SOAK_RUN}-windows", format: csv, key: device, partitions: 2}

  - {name: sessions, type: aggregate, input: fresh, by: [device], window: {gap: 15s}, select: ["count(*) AS events", "sum(id) AS ids"]}
  - {name: sessions_out, type: sink, input: sessions, to: "table:sessions"}

  - {name: low, type: filter, input: fresh, where: level < 10}
  - {name: high, type: filter, input: fresh, where: level >= 90}
  - {name: joined, type: join, kind: left, input: [low, high], by: [device], between: [0s, 40s]}
  - {name: pairs, type: map, input: joined, select: [device, ms, '"high.ms"']}
  - {name: pairs_out, type: sink, input: pairs, to: "kafka://${SOAK_BROKER}/${SOAK_RUN}-pairs", format: csv, partitions: 1}

  - name: matches
    type: pattern
    input: fresh
    by: [device]
    within: 1m
    match: SEQ(dip, rise, peak)
    events: {dip: level < 10, rise: level > dip.level + 40, peak: level >= 90}
    select: [rise.id AS rise]
  - {name: matches_out, type: sink, input: matches, to: matches.csv}
