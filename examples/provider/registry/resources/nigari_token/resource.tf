resource "nigari_token" "ci" {
  name        = "ci"
  permissions = ["outputs:read"]
  lifetime    = "720h"
}

# `tofu apply -replace nigari_token.deploy` issues the next one before it revokes this one.
resource "nigari_token" "deploy" {
  name_prefix = "deploy-"
  role        = "deployer"

  lifecycle {
    create_before_destroy = true
  }
}
