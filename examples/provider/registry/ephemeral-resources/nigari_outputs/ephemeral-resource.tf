ephemeral "nigari_outputs" "database" {
  workspace = "database"
}

resource "nigari_secret" "database" {
  name            = "database"
  data_wo         = { password = ephemeral.nigari_outputs.database.values.password }
  data_wo_version = 1
}
