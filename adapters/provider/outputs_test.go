package provider_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/test/ctytest"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// remoteState publishes outputs to every token.
func (s *server) remoteState(name string, set outputs.Set) (path string) {
	doc, err := json.Marshal(outputs.State{Serial: 7, Lineage: "lineage", Outputs: set})
	sure(s.t, err)
	path = filepath.ToSlash(write(s.t, s.bucket, name, string(doc)))
	_, err = s.RemoteStates().Put(s.t.Context(), &manifest.RemoteState{
		Metadata: manifest.Metadata{Name: name, Namespace: "default"},
		Spec:     manifest.RemoteStateSpec{URL: "file://" + path, Outputs: manifest.RemoteOutputs{Readers: []auth.Reader{{Token: "*"}}}},
	}, client.WriteOptions{})
	sure(s.t, err)
	return path
}

func TestOutputsEqualThoseOfTerraformRemoteState(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		s := serve(t)
		p := s.project(binary, adminToken)
		awkward := fmt.Sprintf(`resource "nigari_workspace" "awkward" {
  name    = "awkward"
  module  = { source = %q }
  outputs = { readers = [{ token = "*" }] }
}
`, filepath.ToSlash(filepath.Join(testenv.Root(), "adapters/provider/testdata/awkward")))
		p.configure("%s", awkward)
		p.run("apply", 0)
		doc, err := s.PullState(t.Context(), key("awkward"), 0)
		sure(t, err)
		random := outputs.Set{}
		for seed := range 200 {
			// OpenTofu leaves a null output out of a state.
			if v := ctytest.Value().Example(seed); !v.IsNull() {
				random[fmt.Sprint("seed_", seed)] = outputs.Output{Value: v}
			}
		}
		states := map[string]string{"awkward": write(t, s.bucket, "pulled", string(doc)), "random": s.remoteState("random", random), "none": s.remoteState("none", nil)}
		var reads strings.Builder
		for name, path := range states {
			fmt.Fprintf(&reads, `data "nigari_outputs" %[1]q { workspace = %[1]q }
data "terraform_remote_state" %[1]q {
  backend = "local"
  config  = { path = %[2]q }
}
output %[1]q {
  value     = { ours = data.nigari_outputs.%[1]s.values, theirs = data.terraform_remote_state.%[1]s.outputs, plain = keys(data.nigari_outputs.%[1]s.nonsensitive_values) }
  sensitive = true
}
`, name, path)
		}
		p.configure("%s%s", awkward, &reads)
		p.run("apply", 0)
		state, err := os.ReadFile(filepath.Join(p.dir, "terraform.tfstate"))
		sure(t, err)
		got, err := outputs.FromState(bytes.NewReader(state))
		sure(t, err)
		for name, want := range map[string][2]int{"awkward": {15, 14}, "random": {len(random), len(random)}, "none": {}} {
			both := got.Outputs[name].Value
			ours, theirs := both.GetAttr("ours").AsValueMap(), both.GetAttr("theirs").AsValueMap()
			if counts := [2]int{len(ours), both.GetAttr("plain").LengthInt()}; counts != want || len(theirs) != len(ours) {
				t.Errorf("%s has %v outputs, want %v; the state has %d", name, counts, want, len(theirs))
			}
			for output, v := range theirs {
				if !v.RawEquals(ours[output]) {
					t.Errorf("%s.%s is %#v, want %#v", name, output, ours[output], v)
				}
			}
		}
	})
}

func TestAnEphemeralValueReachesAWriteOnlyArgumentAndNoFile(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		const password = "correct-horse-battery"
		s := serve(t)
		s.remoteState("db", outputs.Set{"password": {Value: cty.StringVal(password), Sensitive: true}})
		p := s.project(binary, adminToken)
		p.configure(`ephemeral "nigari_outputs" "db" { workspace = "db" }
resource "nigari_secret" "copy" {
  name            = "copy"
  data_wo         = { k = ephemeral.nigari_outputs.db.values.password }
  data_wo_version = 1
}`)
		seen := bytes.NewBufferString(p.run("plan -out plan", 0) + p.run("apply plan", 0))
		secret := &manifest.Secret{Metadata: manifest.Metadata{Name: "copy", Namespace: "default"}, Data: map[string][]byte{"k": []byte(password)}}
		if w, err := s.Secrets().Put(t.Context(), secret, client.WriteOptions{DryRun: true}); err != nil || w.Difference.Action != "none" {
			t.Errorf("the value did not arrive: %+v, %v", w, err)
		}
		plan, err := zip.OpenReader(filepath.Join(p.dir, "plan"))
		sure(t, err)
		defer plan.Close()
		for _, file := range plan.File {
			r, err := file.Open()
			sure(t, err)
			_, err = io.Copy(seen, r)
			sure(t, err)
		}
		state, err := os.ReadFile(filepath.Join(p.dir, "terraform.tfstate"))
		sure(t, err)
		if strings.Contains(seen.String()+string(state), password) || !strings.Contains(string(state), "default//copy") {
			t.Errorf("the value is in the output, the plan or the state:\n%s", state)
		}
	})
}
