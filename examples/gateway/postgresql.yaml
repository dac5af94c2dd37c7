# Roles and databases as a self-service API, with a PostgreSQL account for each team.
#
#   vault kv put secret/postgresql/shop username=shop password=...
#   nigari-gateway serve --config postgresql.yaml
api:
  single_blocks: objects
  dry_runs: operations

provider:
  source: cyrilgdn/postgresql
  version: "~> 1.26"
  timeout: 2m
  config:
    host: ${PGHOST}
    port: ${PGPORT}
    sslmode: ${PGSSLMODE}
    database: postgres
    superuser: false

namespaces:
  vault:
    address: ${VAULT_ADDR}
    role_id: ${VAULT_ROLE_ID}
    secret_id: ${VAULT_SECRET_ID}
    path: postgresql/{namespace}

resources:
  postgresql_role:
    attributes:
      name: {pattern: "^[a-z][a-z0-9_]*$", maxLength: 63}
      superuser: {value: "false", hidden: true}
      search_path: {default: "[ns, spec.name]"}
      connection_limit: {default: "10"}
  postgresql_database:
    attributes:
      name: {pattern: "^[a-z][a-z0-9_]*$", maxLength: 63}
      encoding: {enum: [UTF8, LATIN1]}

data_sources:
  postgresql_schemas: {}

mcp:
  tools: general

errors:
  - {match: already exists, code: already_exists, status: 409}
  - {match: "permission denied|must be owner", code: forbidden_upstream, status: 403}
  - {match: connection refused, code: upstream_unavailable, status: 503, retryable: true}
