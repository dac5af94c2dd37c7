output "big" { value = 9007199254740993 }
output "decimal" { value = 3.141592653589793238462643383279502884197 }
output "third" { value = 1 / 3 }
output "digits" { value = "007" }
output "json_text" { value = "{\"a\": [1, 2]}" }
output "template" { value = "$${var.x} and %%{ if y }" }
output "lines" { value = ["first\n  \"second\" \\ \n"] }
output "accents" { value = "Zürich 東京 🌱 <&>" }
output "empty_text" { value = "" }
output "no" { value = false }
output "set" { value = toset(["b", "a"]) }
output "map" { value = tomap({ "a.b" = 1, "c d" = 2 }) }
output "tuple" { value = ["a", 1, true] }
output "empty_list" { value = slice(tolist(["a"]), 0, 0) }
output "dynamic" { value = { list = tolist([]), null = null } }
output "nulls" { value = { text = tostring(null), list = tolist(["a", null]) } }
output "nothing" { value = null }
output "password" {
  value     = "correct-horse-battery"
  sensitive = true
}

resource "terraform_data" "skipped" { input = { outputs = { version = 3 } } }
