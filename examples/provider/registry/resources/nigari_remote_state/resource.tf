resource "nigari_remote_state" "vpc" {
  name    = "legacy-vpc"
  url     = "s3://acme-state/prod/vpc.tfstate?region=eu-west-1"
  outputs = { readers = [{ workspace = "*" }, { token = "ci", outputs = ["subnet_id"] }] }
}
