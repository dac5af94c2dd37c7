package mask

import (
	"iter"
	"strings"
)

// patterns is a radix tree, so a search costs the same for one secret as for thousands.
type patterns struct {
	edge     string // the bytes that lead here from the parent
	final    bool
	initials []byte // the first byte of each child's edge
	children []*patterns
}

func (p *patterns) child(initial byte) *patterns {
	for i, c := range p.initials {
		if c == initial {
			return p.children[i]
		}
	}
	return nil
}

func (p *patterns) add(s string) {
	for s != "" {
		next := p.child(s[0])
		if next == nil {
			next = &patterns{edge: s}
			p.initials, p.children = append(p.initials, s[0]), append(p.children, next)
		}
		n := 0
		for n < len(s) && n < len(next.edge) && s[n] == next.edge[n] {
			n++
		}
		if n < len(next.edge) {
			rest := *next
			rest.edge = next.edge[n:]
			*next = patterns{edge: next.edge[:n], initials: []byte{rest.edge[0]}, children: []*patterns{&rest}}
		}
		p, s = next, s[n:]
	}
	p.final = true
}

// matches yields every place where s holds a pattern.
func (p *patterns) matches(s string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(s) && len(p.children) > 0; start++ {
			for node, end := p, start; end < len(s); {
				node = node.child(s[end])
				if node == nil || !strings.HasPrefix(s[end:], node.edge) {
					break
				}
				end += len(node.edge)
				if node.final && !yield(span{start, end}) {
					return
				}
			}
		}
	}
}

// continues reports whether a pattern starts with s and is longer.
func (p *patterns) continues(s string) bool {
	for s != "" {
		p = p.child(s[0])
		if p == nil {
			return false
		}
		rest, ok := strings.CutPrefix(s, p.edge)
		if !ok {
			return strings.HasPrefix(p.edge, s)
		}
		s = rest
	}
	return len(p.children) > 0
}
