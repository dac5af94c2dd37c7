# What nigari-gateway.service serves. Replace this example with your provider and its types.
# Every user can read this file: set secrets in gateway.env, and write them here as ${NAME}.
api:
  single_blocks: objects
  dry_runs: operations
provider:
  source: hashicorp/random
resources:
  random_pet: {}
