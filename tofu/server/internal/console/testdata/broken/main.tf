resource "terraform_data" "it" {
  provisioner "local-exec" {
    command = "echo the quota is spent; exit 1"
  }
}
