resource "nigari_namespace" "shop" {
  name             = "shop"
  minimum_approval = "destructive"
  max_runs         = 8
  allow            = { urls = ["https://git.example/acme/*", "https://hooks.slack.com/*"] }
}
