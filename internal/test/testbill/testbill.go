// Package testbill counts a backend's requests, and prices them as Amazon S3 Standard does.
package testbill

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
)

// A Bill counts requests. A deletion is free.
type Bill struct{ Lists, Puts, Gets int }

// Dollars is the price in us-east-1: $5 for a million listings or writes, and $0.40 for a million reads.
func (b Bill) Dollars() float64 { return (5*float64(b.Lists+b.Puts) + 0.4*float64(b.Gets)) / 1e6 }

// Monthly is the price of 30 days, if this bill is that of a period.
func (b Bill) Monthly(period time.Duration) float64 { return b.Dollars() * 30 * 24 / period.Hours() }

// Meter is a backend that keeps a bill.
type Meter struct {
	state.Backend

	mu   sync.Mutex
	bill Bill
}

// Take returns the bill since the last call.
func (m *Meter) Take() (b Bill) {
	m.mu.Lock()
	defer m.mu.Unlock()
	b, m.bill = m.bill, Bill{}
	return b
}

func (m *Meter) add(count *int, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*count += n
}

// Create counts a write.
func (m *Meter) Create(ctx context.Context, name string, content io.Reader) error {
	m.add(&m.bill.Puts, 1)
	return m.Backend.Create(ctx, name, content)
}

// Open counts a read, even of an object that is missing.
func (m *Meter) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	m.add(&m.bill.Gets, 1)
	return m.Backend.Open(ctx, name)
}

// List counts a listing for each thousand objects.
func (m *Meter) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	objects, err := m.Backend.List(ctx, prefix, after, limit)
	m.add(&m.bill.Lists, max(1, (len(objects)+999)/1000))
	return objects, err
}
