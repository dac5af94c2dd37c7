ephemeral "nigari_token" "reader" {
  permissions = ["outputs:read"]
  lifetime    = "15m"
}

provider "nigari" {
  alias = "reader"
  token = ephemeral.nigari_token.reader.secret
}
