terraform {
  required_providers {
    nigari = { source = "nigari-dev/nigari" }
  }
}

# The token comes from NIGARI_TOKEN, or from the CI job's own identity.
provider "nigari" {
  server_url = "https://nigari.example.com"
  namespace  = "shop"
}
