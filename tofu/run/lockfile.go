package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

const lockName = ".terraform.lock.hcl"

// ProviderVersion is a provider that a run uses.
type ProviderVersion struct {
	Address string // such as "registry.opentofu.org/hashicorp/aws"
	Version string
	Hashes  []string // the checksums that its package may have
}

// lockEntry is a block of a lock file.
type lockEntry struct {
	ProviderVersion
	text   []byte    // the whole block
	hashes hcl.Range // where the list stands in the file
}

// parseLockFile returns the entries in the order of the file.
func parseLockFile(data []byte) ([]lockEntry, error) {
	file, diags := hclsyntax.ParseConfig(data, lockName, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	var entries []lockEntry
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "provider" || len(block.Labels) != 1 {
			continue
		}
		e := lockEntry{text: block.Range().SliceBytes(data)}
		e.Address = block.Labels[0]
		if attr, ok := block.Body.Attributes["version"]; ok {
			diags = diags.Extend(gohcl.DecodeExpression(attr.Expr, nil, &e.Version))
		}
		if attr, ok := block.Body.Attributes["hashes"]; ok {
			e.hashes = attr.Expr.Range()
			diags = diags.Extend(gohcl.DecodeExpression(attr.Expr, nil, &e.Hashes))
		}
		entries = append(entries, e)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return entries, nil
}

func findEntry(entries []lockEntry, address string) (lockEntry, bool) {
	i := slices.IndexFunc(entries, func(e lockEntry) bool { return e.Address == address })
	if i < 0 {
		return lockEntry{}, false
	}
	return entries[i], true
}

// pins are the provider versions that an init starts from.
type pins struct {
	own      []byte      // the module's lock file
	recorded []lockEntry // for the providers that it does not name
	// inherited are the versions that it gives for Terraform's registry alone, by OpenTofu's address.
	inherited map[string]string
}

func newPins(own, recorded []byte) (*pins, error) {
	entries, err := parseLockFile(recorded)
	if err != nil {
		return nil, fmt.Errorf("the recorded lock file: %w", err)
	}
	named, _ := parseLockFile(own) // OpenTofu explains a bad one
	p := &pins{own: own, inherited: inheritedVersions(named)}
	p.recorded = slices.DeleteFunc(entries, func(e lockEntry) bool {
		_, isNamed := findEntry(named, e.Address)
		version, isInherited := p.inherited[e.Address]
		return isNamed || isInherited && version != e.Version
	})
	return p, nil
}

// inheritedVersions follows OpenTofu, which from 1.10 takes the version of a provider in
// hashicorp/ from its entry for Terraform's registry. It does so only while there is none for its
// own, so a recorded one would hide every later edit. The two registries' packages differ, and so
// do their checksums.
func inheritedVersions(named []lockEntry) map[string]string {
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

func (p *pins) file() []byte {
	data := slices.Clone(p.own)
	for _, e := range p.recorded {
		data = fmt.Appendf(data, "\n%s\n", e.text)
	}
	for _, address := range slices.Sorted(maps.Keys(p.inherited)) {
		if _, recorded := findEntry(p.recorded, address); !recorded {
			data = fmt.Appendf(data, "\nprovider %s {\n  version = %s\n}\n", quoted(address), quoted(p.inherited[address]))
		}
	}
	return data
}

func quoted(text string) []byte { return hclwrite.TokensForValue(cty.StringVal(text)).Bytes() }

// loosen drops the recorded versions that init's error rules out, and reports
// whether there were any. Only init knows the constraints of remote modules.
func (p *pins) loosen(err error) bool {
	text, before := strings.Join(strings.Fields(err.Error()), " "), len(p.recorded)
	p.recorded = slices.DeleteFunc(p.recorded, func(e lockEntry) bool {
		return strings.Contains(text, "locked provider "+e.Address+" "+e.Version+" does not match")
	})
	return len(p.recorded) < before
}

// withHashes returns the lock file with more checksums for one of its entries.
func withHashes(data []byte, e lockEntry, more []string) []byte {
	all := slices.Concat(e.Hashes, more)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) == len(e.Hashes) || e.hashes.Empty() {
		return data
	}
	list := []byte("[\n")
	for _, hash := range all {
		list = fmt.Appendf(list, "    %q,\n", hash)
	}
	return slices.Concat(data[:e.hashes.Start.Byte], list, []byte("  ]"), data[e.hashes.End.Byte:])
}
