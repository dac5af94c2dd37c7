package broker

// A command that changes things must not depend on this process, and yet gains as much from a narrowed
// schema as a plan does. OpenTofu reads each schema before all else, on a connection that it uses for nothing
// more. So a proxy answers that call, and as it does, its socket becomes a link to the provider's own.

import (
	"os"
	"path/filepath"
	"sync"
)

// successor is the process that takes a proxy's place.
type successor struct {
	process *process
	// takeOver leads all later calls to the process. It may be called more than once.
	takeOver func() error
}

// canHandOver reports whether a schema can be narrowed for a command that connects to the provider itself.
// One that is not optional cannot: OpenTofu reads it again on every connection.
func (s *Session) canHandOver(known *schema) bool {
	return s.o.Uses != nil && known != nil && known.optional
}

// handOver returns the attachment for a command that is to connect to p. The proxy may be nil.
func (s *Session) handOver(x *proxy, p *process) attachment {
	link := randomName(s.o.Sockets, "link-")
	if x == nil || !s.canHandOver(x.schema.Load()) || os.Symlink(filepath.Base(p.socket), link) != nil {
		return s.attachment(p.protocol, p.socket, p.pid)
	}
	x.successor.Store(&successor{p, sync.OnceValue(func() error {
		if err := os.Rename(link, x.socket); err != nil {
			return err
		}
		go x.server.GracefulStop() // which has the connections that it has dial again
		return nil
	})})
	return s.attachment(p.protocol, x.socket, p.pid)
}
