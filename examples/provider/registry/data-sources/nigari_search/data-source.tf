data "nigari_search" "old_aws" {
  namespace       = "*"
  provider_source = "hashicorp/aws"
  version         = "< 6.0"
}

output "to_upgrade" {
  value = toset(data.nigari_search.old_aws.uses[*].workspace)
}
