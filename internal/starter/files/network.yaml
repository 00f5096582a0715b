# yaml-language-server: $schema=schemas/network.json
#
# A small machine beside the sensors, and a data centre behind a metered link.
# No platform has an endpoint, so weir run rehearses the whole plan in its own process.
version: 1
sites:
  - name: edge
    platforms:
      - {type: embedded, cores: 2, memory: 2GiB, price: 0.05} # the price of a core for an hour
  - name: centre
    platforms:
      - {type: embedded, cores: 16, memory: 64GiB, price: 0.02}
links:
  - {between: [edge, centre], latency: 40ms, bandwidth: 20Mbit/s, price: 0.09} # the price of a GB
