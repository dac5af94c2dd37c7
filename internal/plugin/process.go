// Package plugin starts a provider's process and holds the gRPC connection to it.
//
// The process gets no environment but the one it is given, listens where no other
// user can reach it, and ends when this process does.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
)

const (
	startTimeout = 2 * time.Minute
	closeGrace   = 2 * time.Second

	// A socket's path holds about 100 bytes, of which go-plugin adds up to 40.
	longestTempDir = 60
)

// Command says how to start a provider.
type Command struct {
	Path string   // never looked up in PATH; relative to this process's directory, not to Dir
	Args []string // without the program's own name
	Dir  string
	Env  []string // NAME=value

	// TempDir is where the private directory for the socket is made. Empty means the system's.
	TempDir string

	// Log, if not nil, gets all that the process prints, one Write at a time.
	Log io.Writer
}

// Process is a running provider. It is safe for concurrent use.
type Process struct {
	child    *child
	client   *goplugin.Client
	conn     *grpc.ClientConn
	addr     net.Addr
	protocol int
	release  func()
}

// Start starts a provider and connects to it. ctx bounds the start alone.
func Start(ctx context.Context, c Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(c.Path)
	if err != nil {
		return nil, err
	}
	c.Path = path
	if c.TempDir == "" && runtime.GOOS != "windows" && len(os.TempDir()) > longestTempDir {
		c.TempDir = "/tmp"
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	p := &Process{child: newChild(c)}
	p.client = goplugin.NewClient(p.clientConfig(c.TempDir))
	p.release = sync.OnceFunc(p.client.Kill)
	disarm := context.AfterFunc(ctx, p.child.kill)
	err = p.connect()
	if !disarm() {
		err = ctx.Err()
	}
	if err != nil {
		return nil, p.abandon(err)
	}
	go func() {
		<-p.child.done
		p.release()
	}()
	return p, nil
}

func (p *Process) clientConfig(tempDir string) *goplugin.ClientConfig {
	plugins := goplugin.PluginSet{"provider": connector{}}
	return &goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
			MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		},
		VersionedPlugins: map[int]goplugin.PluginSet{5: plugins, 6: plugins},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		SkipHostEnv:      true,
		// Elsewhere the socket's directory is the guard, at a fifth of the cost.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: tempDir},
		StartTimeout:     2 * startTimeout,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.child.words,
		SyncStderr:       p.child.words,
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.child.handshake, p.child.socketDir = handshake.Env, socketDir
			return p.child, nil
		},
	}
}

func (p *Process) connect() (err error) {
	if p.addr, err = p.client.Start(); err != nil {
		return err
	}
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	client, ok := protocol.(*goplugin.GRPCClient)
	if !ok {
		return errors.New("it does not speak gRPC")
	}
	p.conn, p.protocol = client.Conn, p.client.NegotiatedVersion()
	return nil
}

// abandon ends a process that did not get as far as a connection, and says why.
func (p *Process) abandon(cause error) error {
	c := p.child
	if c.ID() == "" {
		os.RemoveAll(c.socketDir)
		return cause
	}
	c.kill()
	<-c.done
	p.release()
	if !errors.Is(cause, context.Canceled) && !errors.Is(cause, context.DeadlineExceeded) {
		first, _, _ := strings.Cut(cause.Error(), "\n")
		cause = fmt.Errorf("no handshake of plugin protocol 5 or 6 (%s): %s", c.status, strings.TrimRight(first, ": "))
	}
	if words := c.words.String(); words != "" {
		return fmt.Errorf("%w\n%s", cause, words)
	}
	return cause
}

// Conn returns the connection, which takes messages of up to 2 GiB.
func (p *Process) Conn() *grpc.ClientConn { return p.conn }

// Addr returns where the provider listens.
func (p *Process) Addr() net.Addr { return p.addr }

// Protocol returns 5 or 6.
func (p *Process) Protocol() int { return p.protocol }

// PID returns the ID of the process.
func (p *Process) PID() int { return p.child.process.Load().Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.child.done }

// Exit waits for the process to end, and returns how it did and the last that it printed.
func (p *Process) Exit() (status, lastWords string) {
	<-p.child.done
	return p.child.status, p.child.words.String()
}

// Close asks the process to end, kills it if it does not, and removes its socket.
func (p *Process) Close() {
	timer := time.AfterFunc(closeGrace, p.child.kill)
	defer timer.Stop()
	p.release()
	<-p.child.done
}

// connector is the plugin that go-plugin wants for each version. Calls go around it.
type connector struct {
	goplugin.NetRPCUnsupportedPlugin
}
