variable "password" { type = string }

resource "terraform_data" "login" { input = "admin:${var.password}" }
