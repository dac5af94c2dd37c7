data "nigari_workers" "all" {}

output "served_pools" {
  value = toset(flatten([for w in data.nigari_workers.all.workers : w.pools if w.status == "Ready"]))
}
