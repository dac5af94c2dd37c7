variable "size" { type = string }

output "text" { value = "${trimspace(file("${path.module}/prefix.txt"))}-${var.size}" }
