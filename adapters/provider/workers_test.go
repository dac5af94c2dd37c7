package provider_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/client"
)

func TestAWorkerWithNoPoolsHasAnEmptyListOfThem(t *testing.T) {
	t.Parallel()
	cluster := dial(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"items": []client.Worker{{Host: "a", Status: "Lost"}, {Host: "b", Pools: []string{"net"}, SpareSlots: 4}}})
	}, nil)
	p := (&server{t: t, url: cluster.url}).project("tofu", readerToken)
	p.configure(`data "nigari_workers" "all" {}
output "workers" { value = join(" ", [for w in data.nigari_workers.all.workers : "${w.host}:${join(",", w.pools)}:${w.spare_slots}"]) }`)
	p.run("apply", 0, `workers = "a::0 b:net:4"`)
}
