variable "size" { type = string }

module "name" {
  source = "../../modules/name"
  size   = var.size
}

output "name" { value = module.name.text }
