data "nigari_workspaces" "prod" {
  labels = { env = "prod" }
}

output "not_ready" {
  value = [for w in data.nigari_workspaces.prod.workspaces : w.name if !w.ready]
}
