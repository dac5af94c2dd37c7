variable "cidr" { type = string }

resource "terraform_data" "network" { input = var.cidr }

output "subnets" {
  value = [for i in range(2) : cidrsubnet(terraform_data.network.output, 8, i)]
}
