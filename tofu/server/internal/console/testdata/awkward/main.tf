variable "text" { type = string }

resource "terraform_data" "it" {
  input = {
    text = var.text
    yaml = "items:\n  - kept\n- kept too\n${var.text}\n"
  }
}

check "echo" {
  assert {
    condition     = var.text == ""
    error_message = "echo ${var.text}"
  }
}

output "text" { value = var.text }
output "numbers" { value = [9007199254740993, 0.1000000000000000000001] }

output "password" {
  value     = "correct-horse"
  sensitive = true
}
