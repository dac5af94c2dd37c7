output "text" { value = "hello" }
