# Finds ships that zigzag: under way, with courses that disagree within ten minutes.
version: 1
name: zigzag
network: network.yaml
goal:
  minimize: money
  limits: {latency: 500ms, utilization: 0.8}
operators:
  - name: ais
    type: source
    sites: [north, south]
    from: data/{site}.csv.gz # made up by `go run ./examples/ships/generate`
    time: time
    lateness: 3m # real receivers relay some reports two minutes late
    rate: 20000/s # plan for a busy day at each harbour

  - name: moving
    type: filter
    input: ais
    where: sog > 2 AND cog < 360 # a course of 360 means "not available"

  - name: turning
    type: aggregate
    input: moving
    by: [mmsi]
    window: {size: 10m}
    select:
      - count(*) AS reports
      - circular_var(cog) AS spread # 359° is next to 1°
      - max(sog) AS knots

  - name: zigzag
    type: filter
    input: turning
    where: reports >= 10 AND spread > 0.4

  - name: alerts
    type: sink
    input: zigzag
    to: "-"
    site: cloud
