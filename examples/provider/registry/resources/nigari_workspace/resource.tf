resource "nigari_workspace" "app" {
  name      = "app"
  module    = { source = "oci://registry.example.com/acme/app", version = "~> 1.4" }
  providers = ["ovh-gra"]
  vars      = { size = "s1-2", replicas = 3 }
  vars_from = [
    { workspace_output_ref = { name = "network", output = "subnet_id" } },
    { secret_ref = { name = "app", key = "ssh-key" }, var_name = "ssh_public_key" },
  ]

  refresh             = { interval = "1h" }
  approval            = "destructive"
  deletion_protection = true
}
