resource "nigari_provider" "ovh" {
  name        = "ovh-gra"
  source      = "ovh/ovh"
  version     = "~> 2.0"
  config      = { endpoint = "ovh-eu" }
  config_from = [{ attribute = "application_secret", secret_ref = { name = "ovh", key = "secret" } }]
}
