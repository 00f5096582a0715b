# yaml-language-server: $schema=schemas/workflow.json
#
# Finds freezers that have been too warm for five minutes.
# This file says what to compute, and Weir decides where each step runs.
version: 1
name: freezers
network: network.yaml # without it, this machine is the only site
goal:
  minimize: money # or latency, cpu, memory or network
  limits: {latency: 500ms, utilization: 0.8}
operators:
  - name: readings
    type: source
    from: readings.csv # a file, a glob, "-", kafka://broker/topic or table:NAME
    site: edge # where the data is born
    time: time # the column of event times
    lateness: 30s # how long a window waits for rows that are out of order
    rate: 5000/s # the load to plan for

  - name: valid
    type: filter
    input: readings
    where: celsius > -60 # a sensor that fails to read says -99
    # site: centre # any operator may be pinned, and the plan then shows what that costs

  - name: average
    type: aggregate
    input: valid
    by: [freezer]
    window: {size: 5m} # adds the columns window_start and window_end
    select:
      - round(avg(celsius), 1) AS mean_celsius
      - count(*) AS readings

  - name: warm
    type: filter
    input: average
    where: mean_celsius > -15

  - name: alerts
    type: sink
    input: warm
    to: "-" # standard output; or a file, a topic or a table
    site: centre # where the answer is wanted
