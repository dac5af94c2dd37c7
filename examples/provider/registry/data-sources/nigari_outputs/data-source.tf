data "nigari_outputs" "vpc" {
  workspace = "network//vpc"
}

output "subnet_id" {
  value = data.nigari_outputs.vpc.nonsensitive_values.subnet_id
}
