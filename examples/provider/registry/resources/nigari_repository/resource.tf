resource "nigari_repository" "infra" {
  name          = "infra"
  url           = "https://git.example/acme/infra.git"
  path          = "envs"
  secret_ref    = { name = "forge" }
  forge         = "gitea"
  pull_requests = { require_review = true }
}
