# This stands in for a real database, so that the example needs no cloud.
variable "name" { type = string }
variable "gigabytes" { type = number }

resource "terraform_data" "database" {
  input = { host = "${var.name}.db.internal", gigabytes = var.gigabytes }
}

output "host" { value = terraform_data.database.output.host }
