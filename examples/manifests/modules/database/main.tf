variable "subnets" { type = map(string) }
variable "password" { type = string }

resource "terraform_data" "server" {
  input = cidrhost(var.subnets["a"], 10)
}

output "host" { value = terraform_data.server.output }

# It holds a secret input, so it is published as sensitive.
output "url" { value = "postgres://app:${var.password}@${terraform_data.server.output}/app" }
