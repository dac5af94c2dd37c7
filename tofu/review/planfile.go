package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/internal/yamlfile"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	format  = "nigari.dev/plans"
	version = 1
)

// Plans is what was reviewed, as `plan --out` writes it. It names plans by their IDs, which are keyed
// hashes, and so holds no secret. Neither field is nil, since nil would let everything through.
type Plans struct {
	Approvals map[manifest.Key]workspace.Approval
	// Prune names the Workspaces that were shown as pruned.
	Prune []manifest.Key
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type document struct {
	header
	Plans []plan         `json:"plans"`
	Prune []manifest.Key `json:"prune,omitempty"`
}

type plan struct {
	manifest.Key
	workspace.Approval
}

// EncodePlans returns the file for the report of [workspace.Engine.Plan].
func EncodePlans(report workspace.Report) ([]byte, error) {
	d := document{header: header{format, version}, Plans: []plan{}}
	for _, r := range report {
		if r.Approval != nil {
			d.Plans = append(d.Plans, plan{r.Key, *r.Approval})
		}
		if r.Pruned && r.Outcome == workspace.Planned {
			d.Prune = append(d.Prune, r.Key)
		}
	}
	data, err := json.MarshalIndent(d, "", "  ")
	return append(data, '\n'), err
}

// ParsePlans reads a file of up to [yamlfile.MaxSize]. No error quotes it.
func ParsePlans(data []byte) (*Plans, error) {
	data, fault := yamlfile.Clean(data)
	if fault != nil {
		return nil, errors.New("it is not a file that `nigari plan --out` wrote: " + fault.Message)
	}
	var d document
	switch err := json.Unmarshal(data, &d.header); {
	case err != nil || d.Format != format:
		return nil, errors.New("it is not a file that `nigari plan --out` wrote, or not all of one")
	case d.Version != version:
		return nil, fmt.Errorf("it has version %d of the format, and this release reads version %d; plan again", d.Version, version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&d) != nil {
		return nil, errors.New("it has a field that is unknown or of the wrong type; plan again")
	}
	f := &Plans{Approvals: map[manifest.Key]workspace.Approval{}, Prune: append([]manifest.Key{}, d.Prune...)}
	for i, p := range d.Plans {
		if _, twice := f.Approvals[p.Key]; twice || p.Namespace == "" || p.Name == "" || p.PlanID == "" {
			return nil, fmt.Errorf("plans[%d] needs a namespace, a name that no other has, and a planId", i)
		}
		f.Approvals[p.Key] = p.Approval
	}
	return f, nil
}
