package tofu

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// coreVersion is the version of OpenTofu that providers are told they are talking to.
const coreVersion = "1.11.0"

// Options says how to start a provider. The zero value gives it no environment.
type Options struct {
	// Env is the provider's environment, as NAME=value. It inherits nothing. Unless Env
	// says otherwise, the SDKs' logging is off and TMPDIR is a directory that ends with it.
	Env []string

	// Dir is where the provider resolves relative paths. Empty means the current directory.
	Dir string

	// Log, if not nil, gets all that the provider prints, which may include secrets.
	// It must not block.
	Log io.Writer

	// Schema, if not nil, is that of an earlier process of the same program.
	// Sharing it saves the time and memory of another copy.
	Schema *ProviderSchema
}

// Provider is a running provider process, which holds one configuration. It is safe for
// concurrent use, but calls that change the same object must take turns.
type Provider struct {
	name    string
	process *plugin.Process
	schema  *ProviderSchema
	started time.Time
	calls   atomic.Int64

	configuring atomic.Bool
	configured  atomic.Bool

	mu     sync.Mutex
	closed bool // no operation may begin
	active sync.WaitGroup
	ended  atomic.Bool // the process was ended on purpose
}

// Start runs the provider at path and reads its schema. ctx bounds only that. The process
// runs until [Provider.Close] or [Provider.Shutdown], and never outlives this one.
func Start(ctx context.Context, path string, opts Options) (*Provider, error) {
	process, err := plugin.Start(ctx, plugin.Command{Path: path, Dir: opts.Dir, Env: opts.Env, Log: opts.Log})
	if err != nil {
		return nil, fmt.Errorf("start provider %s: %w", path, err)
	}
	p := &Provider{name: filepath.Base(path), process: process, started: time.Now()}
	if p.schema, err = p.loadSchema(ctx, opts.Schema); err != nil {
		process.Close()
		return nil, err
	}
	return p, nil
}

// Schema returns the provider's schema, which is shared and must not be changed.
func (p *Provider) Schema() *ProviderSchema { return p.schema }

// Configure validates config and gives it to the provider. It must succeed before any
// call but [Provider.Validate] and [Provider.Call]. A process is configured once: after any
// failure but an invalid configuration, start another.
func (p *Provider) Configure(ctx context.Context, config cty.Value) error {
	op, err := p.begin(ctx, "")
	if err != nil {
		return err
	}
	defer op.end()
	op.schema = p.schema.Provider
	if config, err = op.validate(ctx, "ValidateProviderConfig", config); err != nil {
		return err
	}
	if p.configuring.Swap(true) {
		return fmt.Errorf("%s: a process takes one configuration; start another", p.name)
	}
	_, err = op.call(ctx, StepConfigure, "ConfigureProvider",
		plugin.Set("terraform_version", coreVersion), op.value("config", config), capabilities())
	p.configured.Store(err == nil)
	return err
}

// Stats describes a process. Many providers grow with every call, so a
// long-lived program replaces them by age and by number of calls.
type Stats struct {
	PID      int
	Protocol int // 5 or 6
	Started  time.Time
	Calls    int64 // of the plugin protocol; one method may make several
}

// Stats returns the figures so far.
func (p *Provider) Stats() Stats {
	return Stats{PID: p.process.PID(), Protocol: p.process.Protocol(), Started: p.started, Calls: p.calls.Load()}
}
