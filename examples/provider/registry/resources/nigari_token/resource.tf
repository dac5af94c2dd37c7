resource "nigari_token" "ci" {
  name        = "ci"
  permissions = ["outputs:read"]
  lifetime    = "720h"
}
