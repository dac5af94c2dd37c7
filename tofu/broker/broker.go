// Package broker starts providers for OpenTofu, and has its commands attach to them.
//
// Left to itself, OpenTofu hashes each provider's package for every command, and
// starts the provider again to read its schema, to validate, and to plan. A broker
// verifies a package once and starts one process for each configuration.
//
// A provider that the broker cannot verify or start is left to OpenTofu, which
// then does as it always does. On Windows that is every provider.
package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Broker remembers the packages that it has verified, and their schemas. The zero
// value is ready, and safe for concurrent use.
type Broker struct {
	// CacheDir, if set, keeps packages' checksums for other processes. No provider may write there.
	CacheDir string

	checksums sync.Map // of *checksum, by directory
	schemas   schemas
}

// Package is a provider as `tofu init` installed it.
type Package struct {
	// Address, Version and Hashes are as in the lock file.
	Address string
	Version string
	Hashes  []string
	// Constraints, if set, must allow Version.
	Constraints string
	// Dir holds the unpacked package, which must have one of the hashes.
	Dir string
}

// Options describe the command that is to attach.
type Options struct {
	Packages []Package
	// Dir and Env are the command's working directory and whole environment.
	Dir string
	Env []string
	// Tuning comes before Env for providers of up to 64 MiB, whose work is mostly their start.
	Tuning []string
	// Sockets is a directory with a short path that no other user or run can reach.
	// That alone guards the providers: they use no TLS.
	Sockets string
	// Scope names all else that a provider's schema may depend on. Sessions with
	// the same one share schemas; an empty one shares nothing.
	Scope string
	// Uses, if set, must be true for each resource and data source type in the command's
	// configuration and state. A proxy leaves the others' schemas blank, and refuses calls about them.
	Uses func(typeName string) bool
	// Record has a session of [Broker.Proxy] keep its calls, for [Session.Recording].
	Record bool
	// Interrupt is to be closed when the command is interrupted. Each running provider's process
	// group then gets an interrupt, as from Ctrl-C, and so it does if this process dies. A
	// provider ignores that, but the programs that it runs do not.
	Interrupt <-chan struct{}
	// GracePeriod is how long a provider may outlive this process. Zero is as long as the command does.
	GracePeriod time.Duration
	// Sandbox, if set, runs each provider, in a process namespace as the command will be.
	// It must kill the provider when ctx ends, or when this process is gone and the pipe
	// that tether reads has no writer left. It also stands for Interrupt and GracePeriod.
	Sandbox func(ctx context.Context, cmd *exec.Cmd, tether *os.File) error
}

// Session is the providers of commands that run one at a time, in one directory and
// environment. It must be closed.
type Session struct {
	broker *Broker
	o      Options
	// ctx ends every process.
	ctx            context.Context
	cancel         func()
	tether, holder *os.File // the two ends of a pipe
	direct         bool
	tape           *tape          // nil unless it records
	starts         sync.WaitGroup // those under way

	mu        sync.Mutex
	attached  map[string]attachment
	declined  map[string]error
	proxies   map[string]*proxy
	processes []*process
	large     bool // one of the programs is
	closed    bool
}

// attachment is an entry of TF_REATTACH_PROVIDERS.
type attachment struct {
	Protocol        string
	ProtocolVersion int
	Pid             int  // OpenTofu takes its end for the provider's
	Test            bool // or OpenTofu would stop the provider when it first lets go of it
	Addr            struct{ Network, String string }
}

// Proxy serves each package through a proxy, which gives every configuration of a
// provider a process of its own and answers for its schema from memory.
//
// The proxy is in this process. If that dies, the command loses the answers to its
// calls, so a proxy is for commands that change nothing. ctx bounds the start alone.
func (b *Broker) Proxy(ctx context.Context, o Options) *Session {
	return b.open(ctx, o, false)
}

// Direct starts one process for each package, to which the command connects itself.
// The command must have at most one configuration of each; see [Session.Configurations].
//
// If this process dies, the providers serve the command until that ends, so it can
// finish its changes and record them. ctx bounds the start alone.
//
// Where an earlier session of the same scope has read a schema, this process answers for
// that, narrowed by [Options.Uses], and for nothing after it. No call about a blank type is
// refused then, so Uses should be that of a proxy through which the command's plan was made.
func (b *Broker) Direct(ctx context.Context, o Options) *Session {
	return b.open(ctx, o, true)
}

func (b *Broker) open(ctx context.Context, o Options, direct bool) *Session {
	s := &Session{
		broker: b, o: o, direct: direct,
		attached: map[string]attachment{}, declined: map[string]error{}, proxies: map[string]*proxy{},
	}
	if o.Record && !direct {
		s.tape = &tape{validated: map[[sha256.Size]byte]bool{}}
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	problem := errors.New("providers need a private directory for Unix sockets")
	if runtime.GOOS != "windows" && o.Sockets != "" {
		s.tether, s.holder, problem = os.Pipe()
	}
	var wg sync.WaitGroup
	for _, p := range o.Packages {
		wg.Go(func() {
			a, err := attachment{}, problem
			if err == nil {
				a, err = s.serve(ctx, p)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if err != nil {
				s.declined[p.Address] = err
			} else {
				s.attached[p.Address] = a
			}
		})
	}
	wg.Wait()
	return s
}

func (s *Session) serve(ctx context.Context, p Package) (attachment, error) {
	program, err := s.broker.verify(p)
	if err != nil {
		return attachment{}, err
	}
	s.mu.Lock()
	s.large = s.large || program.size > smallProgram
	s.mu.Unlock()
	if s.direct {
		started, err := s.start(ctx, program)
		if err != nil {
			return attachment{}, err
		}
		var x *proxy
		if s.canHandOver(s.broker.schemas.get(s.schemaKey(program))) {
			x, _ = s.newProxy(ctx, program) // without one, the command reads the whole schema
		}
		return s.handOver(x, started), nil
	}
	x, err := s.newProxy(ctx, program)
	if err != nil {
		return attachment{}, err
	}
	return s.attachment(x.protocol, x.socket, os.Getpid()), nil
}

func (s *Session) attachment(protocol int, socket string, pid int) attachment {
	a := attachment{Protocol: "grpc", ProtocolVersion: protocol, Pid: pid, Test: true}
	a.Addr.Network, a.Addr.String = "unix", socket
	if s.o.Sandbox != nil {
		a.Pid = 1
	}
	return a
}

// Attach makes cmd, which has not started, use the session's providers. Never attach
// `tofu init`, which would not install them, or a command that runs provisioners,
// which inherit the setting.
func (s *Session) Attach(cmd *exec.Cmd) {
	if len(s.attached) == 0 {
		return
	}
	text, _ := json.Marshal(s.attached) // these types cannot fail
	cmd.Env = append(cmd.Environ(), "TF_REATTACH_PROVIDERS="+string(text))
	if s.direct {
		cmd.ExtraFiles = append(slices.Clip(cmd.ExtraFiles), s.holder)
	}
}

// Warm starts a process behind each proxy, without waiting for it. A command that
// needs more than schemas then finds it ready.
func (s *Session) Warm() {
	for _, x := range s.proxies {
		go x.processFor(new(client), false) //nolint:errcheck // the call that needs it hears why
	}
}

// Light reports whether the session serves every package, and each is small. Their
// schemas then take little of the command's memory.
func (s *Session) Light() bool { return !s.large && len(s.declined) == 0 }

// Declined tells, by address, why providers were left to OpenTofu.
func (s *Session) Declined() map[string]error { return s.declined }

// Configurations returns how many the command has given a provider through its proxy.
// If there is no proxy for it, ok is false.
func (s *Session) Configurations(address string) (n int, ok bool) {
	x, ok := s.proxies[address]
	if !ok {
		return 0, false
	}
	return int(x.configurations.Load()), true
}

// Close ends the providers. Its error has the last words of those that ended by themselves.
func (s *Session) Close() error {
	s.mu.Lock()
	processes := s.processes
	s.closed, s.processes = true, nil
	s.mu.Unlock()
	crashes := closeAll(processes)
	s.cancel()
	s.starts.Wait()
	for _, x := range s.proxies {
		x.server.Stop()
		os.Remove(x.socket)
	}
	s.tether.Close()
	s.holder.Close()
	return crashes
}

func closeAll(processes []*process) error {
	crashes := make([]error, len(processes))
	var wg sync.WaitGroup
	for i, p := range processes {
		wg.Go(func() {
			if err := p.close(); err != nil {
				crashes[i] = fmt.Errorf("the provider %s ended unasked: %w", p.address, err)
			}
		})
	}
	wg.Wait()
	return errors.Join(crashes...)
}
