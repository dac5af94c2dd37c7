package lockfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Pins are the provider versions that an init starts from.
type Pins struct {
	Own      []byte  // the module's lock file
	recorded []Entry // for the providers that it does not name
	// inherited are the versions that it gives for Terraform's registry alone, by OpenTofu's address.
	inherited map[string]string
}

// NewPins takes a module's own lock file, and the one that was recorded for its Workspace. Either may
// be nil.
func NewPins(own, recorded []byte) (*Pins, error) {
	entries, err := Parse(recorded)
	if err != nil {
		return nil, fmt.Errorf("the recorded lock file: %w", err)
	}
	named, _ := Parse(own) // OpenTofu explains a bad one
	p := &Pins{Own: own, inherited: inheritedVersions(named)}
	p.recorded = slices.DeleteFunc(entries, func(e Entry) bool {
		_, isNamed := Find(named, e.Address)
		version, isInherited := p.inherited[e.Address]
		return isNamed || isInherited && version != e.Version
	})
	return p, nil
}

// inheritedVersions follows OpenTofu, which from 1.10 takes the version of a provider in
// hashicorp/ from its entry for Terraform's registry. It does so only while there is none for its
// own, so a recorded one would hide every later edit. The two registries' packages differ, and so
// do their checksums.
func inheritedVersions(named []Entry) map[string]string {
	versions := map[string]string{}
	for _, e := range named {
		if name, ok := strings.CutPrefix(e.Address, "registry.terraform.io/hashicorp/"); ok {
			versions["registry.opentofu.org/hashicorp/"+name] = e.Version
		}
	}
	for _, e := range named {
		delete(versions, e.Address)
	}
	return versions
}

// File returns the lock file for init to start from.
func (p *Pins) File() []byte {
	data := slices.Clone(p.Own)
	for _, e := range p.recorded {
		data = fmt.Appendf(data, "\n%s\n", e.Text)
	}
	for _, address := range slices.Sorted(maps.Keys(p.inherited)) {
		if _, recorded := Find(p.recorded, address); !recorded {
			data = fmt.Appendf(data, "\nprovider %s {\n  version = %s\n}\n", quoted(address), quoted(p.inherited[address]))
		}
	}
	return data
}

func quoted(text string) []byte { return hclwrite.TokensForValue(cty.StringVal(text)).Bytes() }

// Loosen drops the recorded versions that init's error rules out, and reports
// whether there were any. Only init knows the constraints of remote modules.
func (p *Pins) Loosen(err error) bool {
	text, before := strings.Join(strings.Fields(err.Error()), " "), len(p.recorded)
	p.recorded = slices.DeleteFunc(p.recorded, func(e Entry) bool {
		return strings.Contains(text, "locked provider "+e.Address+" "+e.Version+" does not match")
	})
	return len(p.recorded) < before
}
