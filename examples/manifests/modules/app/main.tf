variable "subnets" { type = map(string) }
variable "database_url" { type = string }
variable "release" { type = string }

resource "terraform_data" "instance" {
  for_each = var.subnets
  input = {
    address  = cidrhost(each.value, 20)
    database = var.database_url
    release  = var.release
  }
}

output "addresses" { value = [for instance in terraform_data.instance : instance.output.address] }
output "release" { value = var.release }
