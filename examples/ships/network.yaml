# Two harbours on metered links, a regional site where those meet, and a cloud.
# Prices are for a core-hour and for a GB.
version: 1
sites:
  - name: north
    platforms: [{type: embedded, cores: 2, memory: 2GiB, price: 0.05}]
  - name: south
    platforms: [{type: embedded, cores: 2, memory: 2GiB, price: 0.05}]
  - name: region
    platforms: [{type: embedded, cores: 8, memory: 16GiB, price: 0.03}]
  - name: cloud
    platforms: [{type: flink, cores: 32, memory: 128GiB, price: 0.04}]
links:
  - {between: [north, region], latency: 12ms, bandwidth: 20Mbit/s, price: 0.09}
  - {between: [south, region], latency: 15ms, bandwidth: 20Mbit/s, price: 0.09}
  - {between: [region, cloud], latency: 40ms, bandwidth: 200Mbit/s, price: 0.05}
