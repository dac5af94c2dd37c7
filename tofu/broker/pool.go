package broker

// Most of a replay is its providers' start. So the replays of one command share a process, where scope,
// program, environment and configuration are all the same. It runs in an empty folder. An answer from there
// that differs proves nothing, and is asked again of a process of the replay's own.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxShared bounds the processes that one command keeps.
const maxShared = 8

// shareable are the providers that are known to remember no answer, and to fail a call if a file is missing.
// One that runs a program, or keeps what it has read, could answer alike from a shared process and not from its own.
var shareable = regexp.MustCompile(`^registry\.(opentofu\.org|terraform\.io)/hashicorp/(aws|local|null|random|time|tls)$`)

// mayBeShared is false for a request that runs a program, or may name a file from the run's folder upwards.
func (r *request) mayBeShared() bool {
	return !bytes.Contains(r.body, []byte("local_command")) && !bytes.Contains(r.body, []byte("../"))
}

// namesTheRun reports whether a variable leads to one run's folders or backend, which a provider does not use.
func namesTheRun(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"PWD", "TMPDIR", "PLUGIN_UNIX_SOCKET_DIR", "TF_HTTP_ADDRESS", "NIGARI_RUN_DIR"}, name)
}

// pool holds the shared processes of one command.
type pool struct {
	mu sync.Mutex
	// first names, by its sockets, the replay that first wanted each kind of process. One is shared only once another does too.
	first    map[[sha256.Size]byte]string
	shared   map[[sha256.Size]byte]*instance
	sessions []*Session
}

// instanceFor returns the process that a replay may use with a configuration, or with none yet. It may be nil.
func (p *pool) instanceFor(s *Session, prog program, primed bool, configuration *request) *instance {
	if p == nil || s.o.Sandbox != nil || s.o.Scope == "" || !shareable.MatchString(prog.address) {
		return nil
	}
	env := slices.DeleteFunc(slices.Clone(s.o.Env), namesTheRun)
	identity := fmt.Appendf(nil, "%q %q %t %q", s.o.Scope, prog.checksum, primed, env)
	if configuration != nil {
		identity = fmt.Appendf(identity, " configured %x", configuration.body)
	}
	kind := sha256.Sum256(identity)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == nil {
		p.first, p.shared = map[[sha256.Size]byte]string{}, map[[sha256.Size]byte]*instance{}
	}
	if p.first[kind] == "" {
		p.first[kind] = s.o.Sockets
	}
	if p.shared[kind] == nil && p.first[kind] != s.o.Sockets && len(p.shared) < maxShared {
		dir, err := os.MkdirTemp(filepath.Dir(s.o.Sockets), "nigari-shared-")
		if err != nil {
			return nil
		}
		own := s.broker.open(context.Background(), Options{Dir: dir, Sockets: dir, Env: env, Tuning: s.o.Tuning}, false)
		p.sessions, p.shared[kind] = append(p.sessions, own), own.newInstance(own.ctx, prog, primed)
	}
	return p.shared[kind]
}

// Close ends the processes, once no replay is left.
func (p *pool) Close() error {
	var all sync.WaitGroup
	for _, s := range p.sessions {
		all.Go(func() {
			_ = s.Close() // a crash has cost its replays only a process of their own
			os.RemoveAll(s.o.Dir)
		})
	}
	all.Wait()
	return nil
}
