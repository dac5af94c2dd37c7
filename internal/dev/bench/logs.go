package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"text/tabwriter"
	"time"
)

// logCases name the process whose memory is measured: the command's, or a server's.
func logCases() []string { return []string{"log", "served-log"} }

// logModule prints n megabytes, in lines of 1,000 bytes.
const logModule = `
resource "terraform_data" "loud" {
  provisioner "local-exec" { command = "yes ${format("%0999d", 0)} | head -n ${var.n}000" }
}`

// The sizes of the logs in megabytes, and how many more the larger may cost.
const (
	smallLog, largeLog = 1, 500
	growthTarget       = 50
)

func (s settings) logPass(ctx context.Context, name string, all results) error {
	for _, size := range []int{smallLog, largeLog} {
		p, err := s.newProject(filepath.Join(s.dir, name), logModule)
		if err != nil {
			return err
		}
		apply := p.nigariApply
		if name == "served-log" {
			apply = p.servedApply
		}
		m, err := apply(ctx, strconv.Itoa(size), "applied")
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s, %d MB: %.0f MB\n", name, size, m.ownMemory)
		at := cell{size: size, row: name}
		all[at] = append(all[at], m)
	}
	return nil
}

// servedApply measures a server that starts, makes one run for a client, and sends it the log.
func (p *project) servedApply(ctx context.Context, n, want string) (measurement, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return measurement{}, err
	}
	address, token := free.Addr().String(), rand.Text()+rand.Text()
	free.Close()
	server, client := *p, *p
	server.env = append([]string{"NIGARI_ADMIN_TOKEN=" + token}, p.env...)
	client.env = append([]string{"NIGARI_TOKEN=" + token, "NIGARI_SERVER=http://" + address}, p.env...)

	serving, stop := context.WithCancel(ctx)
	defer stop()
	used := make(chan error, 1)
	go func() {
		defer stop()
		awaitListener(serving, address)
		_, err := client.nigariApply(serving, n, want)
		if err == nil {
			_, err = client.run(serving, want, p.nigari, "logs", "large")
		}
		used <- err
	}()
	m, err := server.run(serving, "", p.nigari, "serve", "--no-isolation", "--listen", address)
	stop()
	if errors.Is(err, context.Canceled) { // which is how it is told to end
		err = nil
	}
	return m, errors.Join(err, <-used)
}

func awaitListener(ctx context.Context, address string) {
	for ctx.Err() == nil {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r results) printLogs(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for _, name := range logCases() {
		small, large := cell{size: smallLog, row: name}, cell{size: largeLog, row: name}
		if r[small] == nil {
			continue
		}
		a, b := r.median(small, ownMemory), r.median(large, ownMemory)
		fmt.Fprintf(w, "\n%s\t%d MB\t%d MB\tgrowth\ttarget\n", name, smallLog, largeLog)
		fmt.Fprintf(w, "own MB\t%.0f\t%.0f\t%.0f\t%d: %s\n", a, b, b-a, growthTarget, met(b-a < growthTarget))
		fmt.Fprintf(w, "own CPU s\t%.1f\t%.1f\t\t\n", r.median(small, ownCPU), r.median(large, ownCPU))
	}
}
