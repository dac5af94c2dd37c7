package state

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// NewMemory returns an empty [Backend] that lives in memory, for tests.
func NewMemory() Backend {
	return &memory{objects: map[string]memoryObject{}}
}

type memory struct {
	mu      sync.RWMutex
	names   []string // sorted
	objects map[string]memoryObject
	last    time.Time
}

type memoryObject struct {
	Object
	data []byte
}

func (m *memory) Create(ctx context.Context, name string, content io.Reader) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	i, found := slices.BinarySearch(m.names, name)
	if found {
		return ErrExists
	}
	m.last = m.last.Add(1)
	if now := time.Now().Round(0); now.After(m.last) {
		m.last = now
	}
	m.names = slices.Insert(m.names, i, name)
	m.objects[name] = memoryObject{Object{name, int64(len(data)), m.last}, data}
	return nil
}

func (m *memory) Open(ctx context.Context, name string) (io.ReadCloser, Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, Object{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	o, found := m.objects[name]
	if !found {
		return nil, Object{}, ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(o.data)), o.Object, nil
}

func (m *memory) List(ctx context.Context, prefix, after string, limit int) ([]Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	first, _ := slices.BinarySearch(m.names, max(prefix, after+"\x00"))
	var list []Object
	for _, name := range m.names[first:] {
		if !strings.HasPrefix(name, prefix) || limit > 0 && len(list) == limit {
			break
		}
		list = append(list, m.objects[name].Object)
	}
	return list, nil
}

func (m *memory) Delete(ctx context.Context, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i, found := slices.BinarySearch(m.names, name); found {
		m.names = slices.Delete(m.names, i, i+1)
		delete(m.objects, name)
	}
	return nil
}
