issuer: https://id.acme.example
clientId: nigari
contact: "#platform on Slack"
renewEvery: 5m
rules:
  - {group: developers, role: operator, namespaces: [dev]}
  - group: release
    claims: {department: 42}
    roles: [planner, approver]
    namespaces: [prod, "team-*"]
forgeUsers:
  git.acme.example/alice: 0042
