package broker

import (
	"context"
	"crypto/rand"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// window is for flow control. A fixed one saves the pings by which gRPC would size it.
const window = 4 << 20

// proxy stands for every process of one provider.
//
// OpenTofu opens a connection wherever it would have started a process. Those that
// have configured nothing share a spare process. The first to configure takes it.
type proxy struct {
	session        *Session
	program        program
	protocol       int
	socket         string
	server         *grpc.Server
	schema         atomic.Pointer[schema]
	told           atomic.Pointer[narrowed] // what OpenTofu has of the schema
	configurations atomic.Int64
	successor      atomic.Pointer[successor] // set if the session is direct

	mu     sync.Mutex
	spare  *starting
	latest *starting // to be configured
	kept   *process  // by [Session.Trim]
}

// starting is a process that the first to need it starts.
type starting struct{ get func() (*process, error) }

// client is one of OpenTofu's connections. It poses as that connection's address,
// which is all that gRPC tells a call about it.
type client struct {
	net.UnixAddr
	own *starting // once configured; the proxy's mutex guards it
}

func (s *Session) newProxy(ctx context.Context, prog program) (*proxy, error) {
	x := &proxy{session: s, program: prog, socket: randomName(s.o.Sockets, "proxy-")}
	if known := s.broker.schemas.get(s.schemaKey(prog)); known != nil {
		x.protocol = known.protocol
		x.schema.Store(known)
	} else {
		first, err := x.start(ctx)
		if err != nil {
			return nil, err
		}
		x.protocol, x.spare = first.protocol, &starting{func() (*process, error) { return first, nil }}
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: x.socket})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false) // its name may have gone to a successor
	x.server = grpc.NewServer(
		grpc.UnknownServiceHandler(x.handle), grpc.ForceServerCodec(verbatim{}), grpc.MaxRecvMsgSize(maxMessage),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.WaitForHandlers(true),
	)
	go x.server.Serve(listener{l}) //nolint:errcheck // it ends with the session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.proxies[prog.address] = x
	return x, nil
}

func randomName(dir, prefix string) string { return filepath.Join(dir, prefix+rand.Text()[:10]) }

func (x *proxy) start(ctx context.Context) (*process, error) {
	p, err := x.session.start(ctx, x.program)
	if err == nil {
		go p.drain(x.session.ctx)
	}
	return p, err
}

// processFor returns the process that serves c. If c is to configure it, no other client gets it again.
func (x *proxy) processFor(c *client, configure bool) (*process, error) {
	if next := x.successor.Load(); next != nil {
		return next.process, nil
	}
	x.mu.Lock()
	chosen := c.own
	if chosen == nil {
		if x.spare == nil {
			x.spare = &starting{sync.OnceValues(func() (*process, error) { return x.start(x.session.ctx) })}
		}
		chosen = x.spare
		if configure {
			c.own, x.latest, x.spare = chosen, chosen, nil
			x.configurations.Add(1)
		}
	}
	x.mu.Unlock()
	p, err := chosen.get()
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	return p, nil
}

func (x *proxy) handle(_ any, stream grpc.ServerStream) error {
	ctx := stream.Context()
	method, _ := grpc.Method(ctx)
	service, name, _ := strings.Cut(strings.TrimPrefix(method, "/"), "/")
	if !strings.HasPrefix(service, "tfplugin") {
		return status.Error(codes.Unimplemented, "only a provider's own calls are passed on")
	}
	var request []byte
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	if next := x.successor.Load(); next != nil {
		if err := next.takeOver(); err != nil {
			return status.Error(codes.Internal, err.Error())
		}
	}
	known, forSchema := x.schema.Load(), method == schemaMethod(x.protocol)
	if forSchema && known != nil {
		return stream.SendMsg(x.tell(known.answer))
	}
	if typeName, hidden := x.told.Load().hides(request); hidden {
		return status.Errorf(codes.FailedPrecondition, "the provider broker expected no use of %s: switch the shortcuts off", typeName)
	}
	from, _ := peer.FromContext(ctx)
	p, err := x.processFor(from.Addr.(*client), name == "Configure" || name == "ConfigureProvider")
	if err != nil {
		return err
	}
	// Some providers set themselves up as they give their schema.
	p.primed.Do(func() {
		if !forSchema && (known == nil || !known.optional) {
			_ = p.call(ctx, schemaMethod(x.protocol), nil, func([]byte) error { return nil }) // the call below fails alike
		}
	})
	answered := x.session.tape.begin(x, p, method, request)
	err = p.call(ctx, method, request, func(answer []byte) error {
		answered(answer)
		if forSchema && x.remember(answer) {
			answer = x.tell(answer)
		}
		return stream.SendMsg(answer)
	})
	// OpenTofu asks older providers for what they do not implement.
	if err != nil && !slices.Contains(schemaCalls, name) {
		x.session.tape.spoil()
	}
	return err
}

// tell returns the schema as OpenTofu is to have it.
func (x *proxy) tell(answer []byte) []byte {
	if x.told.Load() == nil {
		x.told.CompareAndSwap(nil, narrow(answer, x.session.o.Uses))
	}
	return x.told.Load().answer
}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return connection{conn, new(client)}, nil
}

type connection struct {
	net.Conn
	client *client
}

func (c connection) RemoteAddr() net.Addr { return c.client }

// verbatim is the codec that leaves messages as they are.
type verbatim struct{}

func (verbatim) Name() string                  { return "proto" }
func (verbatim) Marshal(v any) ([]byte, error) { return v.([]byte), nil }

func (verbatim) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = data
	return nil
}
