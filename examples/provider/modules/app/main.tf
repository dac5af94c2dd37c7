# Inside a run the provider needs no configuration and no registry.
terraform {
  required_providers {
    nigari = { source = "nigari-dev/nigari" }
  }
}

variable "network" { type = string }

variable "api_key" {
  type      = string
  sensitive = true
}

data "nigari_outputs" "network" {
  workspace = var.network
}

resource "terraform_data" "server" {
  input            = data.nigari_outputs.network.nonsensitive_values.subnets[0]
  triggers_replace = sha256(var.api_key)
}

output "subnet" { value = terraform_data.server.output }
