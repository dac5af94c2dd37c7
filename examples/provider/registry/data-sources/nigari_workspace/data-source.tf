data "nigari_workspace" "app" {
  name = "app"
}

output "app_has_drifted" {
  value = data.nigari_workspace.app.drifted
}
