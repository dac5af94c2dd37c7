package index

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/statescan"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// entry is the index of one Workspace.
type entry struct {
	Resources []resource  `json:"resources,omitempty"`
	Uses      []model.Use `json:"uses,omitempty"`
	// Unreadable tells that the state gave nothing.
	Unreadable bool `json:"unreadable,omitempty"`
}

type resource struct {
	model.Resource
	// Local marks one that stands for nothing outside its state, so that an equal ID means nothing.
	Local bool `json:"local,omitempty"`

	// text holds all that a search looks in, in lower case, each part between line ends.
	text string
}

// localProviders make objects that exist only in a state.
var localProviders = regexp.MustCompile(`/(builtin/terraform|hashicorp/(random|null|time|tls|archive|local|cloudinit))"\]`)

// build indexes a Workspace's state, and leaves out whatever is or holds a sensitive value.
func build(ctx context.Context, record *state.Record, l *records.Ledger) (*entry, error) {
	doc, err := record.ReadState(ctx)
	if err != nil {
		return nil, err
	}
	last, err := records.DecodePart[records.Inputs](ctx, record, records.PartAttempt)
	if err != nil {
		return nil, err
	}
	last = cmp.Or(last, &records.Inputs{})
	facts := statescan.Scan(doc)
	secrets := mask.New(sets.Filter(slices.Concat(facts.SensitiveTexts(), last.Secrets, last.FormerSecrets), func(text string) bool {
		return !slices.Contains(last.Unmasked, text)
	})...)

	e := &entry{Uses: usesOf(l, facts), Unreadable: facts.Version != 4}
	for found := range facts.Managed() {
		plain := func(text string) string {
			if len(text) > maxText || secrets.Contains(text) {
				return ""
			}
			return text
		}
		e.Resources = append(e.Resources, resource{
			Resource: model.Resource{Address: found.Address(secrets.String), Type: found.Type, ID: plain(found.ID), ARN: plain(found.ARN), Name: plain(found.Name)},
			Local:    localProviders.MatchString(found.Provider),
		})
	}
	return e, nil
}

// maxText is the length of the longest ID, ARN or name that is indexed.
const maxText = 2048

func usesOf(l *records.Ledger, facts *statescan.Facts) (uses []model.Use) {
	root := ""
	if pin := l.Module; pin != nil {
		source, written := modsource.Split(pin.Named.Source)
		root = source
		uses = append(uses, model.Use{Kind: model.UsesModule, Source: source, Version: cmp.Or(pin.Named.Tag, written, pin.Revision)})
		if pin.Named.Version != "" || strings.HasPrefix(source, "tfr:") { // a constraint, which the revision met
			uses[0].Version = pin.Revision
		}
	}
	for _, use := range l.Uses {
		if use.Kind == model.UsesModule {
			use.Through = root
		}
		uses = append(uses, use)
	}
	if l.Uses == nil && facts.WrittenBy != "" { // no run of this release has told
		uses = append(uses, model.Use{Kind: model.UsesOpenTofu, Source: "opentofu", Version: facts.WrittenBy})
	}
	providers := sets.SortedKeys(l.Providers)
	if l.Providers == nil {
		providers = sets.Filter(facts.ProviderAddresses(), func(address string) bool { return !strings.HasPrefix(address, "terraform.io/builtin/") })
	}
	for _, address := range providers {
		uses = append(uses, model.Use{Kind: model.UsesProvider, Source: address, Version: l.Providers[address]})
	}
	return uses
}
