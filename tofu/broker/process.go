package broker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/nigari-dev/nigari/internal/child"
)

const (
	startTimeout = time.Minute
	closeGrace   = 2 * time.Second
	// maxMessage is the limit of the providers' own SDKs.
	maxMessage = 256 << 20
	// smallProgram is the size up to which a provider's schema and heap are taken to be small.
	smallProgram = 64 << 20
)

var errEnded = errors.New("the command has ended")

// process is a running provider.
type process struct {
	address  string
	pid      int
	protocol int
	socket   string
	conn     *grpc.ClientConn // it connects on first use
	words    *words
	kill     func()
	done     chan struct{}
	exit     error // set before done is closed

	primed sync.Once // it was asked for its schema
}

func (s *Session) start(ctx context.Context, prog program) (*process, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errEnded
	}
	s.starts.Add(1)
	s.mu.Unlock()
	defer s.starts.Done()

	words, err := newWords(s.o.Sockets)
	if err != nil {
		return nil, err
	}
	stdout, end, err := os.Pipe()
	if err != nil {
		words.close()
		return nil, err
	}
	cmd := exec.Command(prog.path)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.o.Dir, end, words.file
	var tuning []string
	if prog.size <= smallProgram {
		tuning = s.o.Tuning
	}
	cmd.Env = slices.Concat(tuning, s.o.Env, []string{
		"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		"PLUGIN_PROTOCOL_VERSIONS=5,6", "PLUGIN_UNIX_SOCKET_DIR=" + s.o.Sockets, "TMPDIR=" + s.o.Sockets,
	})
	life, kill := context.WithCancel(s.ctx)
	p := &process{address: prog.address, words: words, kill: kill, done: make(chan struct{})}
	pids, lines := make(chan int, 1), make(chan string, 1)
	go func() {
		defer close(p.done)
		defer stdout.Close()
		defer end.Close()
		if s.o.Sandbox != nil {
			p.exit = s.o.Sandbox(life, cmd, s.tether)
		} else {
			p.exit = child.Run(life, cmd, child.Options{
				Tether: s.tether, Interrupt: s.o.Interrupt, Grace: s.o.GracePeriod, Started: func(pid int) { pids <- pid },
			})
		}
	}()
	go func() {
		line, _ := bufio.NewReader(stdout).ReadSlice('\n')
		lines <- string(line)
		_, _ = io.Copy(io.Discard, stdout) // until it is closed above
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	select {
	case line := <-lines:
		if p.protocol, p.socket, err = parseHandshake(line, s.o.Sockets); err == nil {
			err = s.adopt(p)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		kill()
		<-p.done
		return nil, withWords(fmt.Errorf("start %s: %w", prog.path, errors.Join(err, p.exit)), words.close())
	}
	if s.o.Sandbox == nil {
		p.pid = <-pids
	}
	return p, nil
}

// parseHandshake reads "1|PROTOCOL|unix|SOCKET|grpc|". A provider may not send
// its supervisor to a socket outside dir.
func parseHandshake(line, dir string) (protocol int, socket string, err error) {
	f := strings.Split(strings.TrimSpace(line), "|")
	if len(f) < 5 || f[0] != "1" || f[1] != "5" && f[1] != "6" || f[2] != "unix" || f[4] != "grpc" || len(f) > 5 && f[5] != "" {
		return 0, "", errors.New("it offers no plugin protocol 5 or 6 on a Unix socket")
	}
	if f[3] != filepath.Join(dir, filepath.Base(f[3])) || filepath.Dir(f[3]) != filepath.Clean(dir) {
		return 0, "", errors.New("it listens outside the run's directory")
	}
	return int(f[1][0] - '0'), f[3], nil
}

func (s *Session) adopt(p *process) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errEnded
	}
	p.conn, err = grpc.NewClient("passthrough:///provider",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx, p.socket) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDisableRetry(), grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(verbatim{}), grpc.MaxCallRecvMsgSize(maxMessage)),
	)
	if err == nil {
		s.processes = append(s.processes, p)
	}
	return err
}

// drain reads what the provider prints once it serves, or it would block.
func (p *process) drain(ctx context.Context) {
	_ = p.call(ctx, "/plugin.GRPCStdio/StreamStdio", nil, func([]byte) error { return nil })
}

// call sends one request, and passes on each answer.
func (p *process) call(ctx context.Context, method string, request []byte, answer func([]byte) error) error {
	stream, err := p.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	_ = stream.SendMsg(request) // RecvMsg gives the reason
	for {
		var message []byte
		if err := stream.RecvMsg(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := answer(message); err != nil {
			return err
		}
	}
}

// close lets the provider clean up, as OpenTofu would. It fails if the provider had crashed.
func (p *process) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	_ = p.conn.Invoke(ctx, "/plugin.GRPCController/Shutdown", []byte(nil), new([]byte)) // it may end before it answers
	p.conn.Close()
	crashed := false
	select {
	case <-p.done:
		crashed = p.exit != nil
	case <-ctx.Done():
	}
	p.kill()
	<-p.done
	if words := p.words.close(); crashed {
		return withWords(p.exit, words)
	}
	return nil
}
