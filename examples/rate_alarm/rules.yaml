# skimdex rules run rules.yaml scalers.csv
# While data are taken, put tcp://0.0.0.0:9000 or mqtt://broker/scalers in place of the file.
rules:
  - name: rate-low
    if: rate < 800
    per: detector
    for: 2m
    do:
      - log: "{detector} has been under 800 Hz for two minutes, and is at {rate} Hz"

  - name: rate-spikes
    if: rate > 2000
    per: detector
    count: 3
    within: 5m
    cooldown: 30m
    do:
      - log: "{detector} has had {count} spikes in five minutes, the last of {rate} Hz"
