resource "nigari_notification" "on_call" {
  name     = "on-call"
  format   = "slack"
  url_from = { secret_ref = { name = "slack", key = "url" } }
  on       = ["failed", "recovered", "drifted"]
  selector = "env=prod"
}
