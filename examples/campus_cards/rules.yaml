# skimdex rules run rules.yaml events.jsonl
rules:
  - name: low-balance
    on: payment
    if: balance < 10
    per: card
    cooldown: 1h
    do:
      - log: "card {card} is down to {balance:.2f}"

  - name: lost-card-used
    on: [payment, door]
    per: card
    after: lost
    until: found
    do:
      - log: "card {card} was reported lost, and has been used at {place}"

  - name: daily-notice
    every: 1d
    on: payment
    per: card
    do:
      - log: "card {card}: payments today {count}, balance {balance:.2f}"
