variable "path" { type = string }

resource "local_file" "motd" {
  filename = var.path
  content  = "hello"
}

output "id" { value = local_file.motd.id }
