variable "cidr" { type = string }

resource "terraform_data" "subnet" {
  for_each = { a = 0, b = 1 }
  input    = cidrsubnet(var.cidr, 8, each.value)
}

output "subnets" {
  value = { for zone, subnet in terraform_data.subnet : zone => subnet.output }
}
