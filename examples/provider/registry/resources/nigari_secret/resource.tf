variable "ovh_secret" {
  type      = string
  ephemeral = true
}

resource "nigari_secret" "ovh" {
  name            = "ovh"
  data_wo         = { secret = var.ovh_secret }
  data_wo_version = 1
}
