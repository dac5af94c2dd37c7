# Two Workspaces on a server, which NIGARI_SERVER and NIGARI_TOKEN name. It needs no cloud.

terraform {
  required_version = ">= 1.11"
  required_providers {
    nigari = { source = "nigari-dev/nigari" }
  }
}

provider "nigari" {
  namespace = "shop"
}

variable "cidr" {
  type    = string
  default = "10.0.0.0/16"
}

variable "api_key" {
  type      = string
  ephemeral = true
}

resource "nigari_secret" "app" {
  name            = "app"
  data_wo         = { api_key = var.api_key }
  data_wo_version = 1
}

resource "nigari_provider" "region" {
  name = "region"
  env  = { REGION = "eu-west-1" }
}

resource "nigari_workspace" "network" {
  name            = "network"
  labels          = { env = "prod" }
  module          = { source = "./modules/network" }
  vars            = { cidr = var.cidr }
  outputs         = { readers = [{ workspace = "app" }, { token = "*" }] }
  deletion_policy = "Destroy"
}

# Its module reads network through nigari_outputs, so the server runs it again when that changes.
resource "nigari_workspace" "app" {
  name      = "app"
  labels    = { env = "prod" }
  module    = { source = "./modules/app" }
  providers = [nigari_provider.region.name]
  vars      = { network = nigari_workspace.network.name }
  vars_from = [{ secret_ref = { name = nigari_secret.app.name, key = "api_key" } }]

  refresh         = { interval = "1h" }
  deletion_policy = "Destroy"
}

resource "nigari_token" "dashboard" {
  name        = "dashboard"
  permissions = ["outputs:read"]
  lifetime    = "24h"
}

data "nigari_outputs" "network" {
  workspace = nigari_workspace.network.id
}

data "nigari_workspaces" "prod" {
  labels     = { env = "prod" }
  depends_on = [nigari_workspace.app]
}

output "subnets" {
  value = data.nigari_outputs.network.nonsensitive_values.subnets
}

output "workspaces" {
  value = data.nigari_workspaces.prod.ids
}
