variable "names" { type = set(string) }
variable "size" { default = "small" }

resource "terraform_data" "item" {
  for_each = var.names
  input    = each.key == "resized" ? var.size : each.key

  triggers_replace = each.key == "rebuilt" ? var.size : null
}
