package child_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
)

func TestCancelledToolLeavesNoDescendant(t *testing.T) {
	// The pipe ends only when no process has it open.
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := child.Tool(ctx, "sh", "-c", `sh -c 'sleep 120 & echo started; wait'; exit`)
	cmd.Stdout = in
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	in.Close()
	_ = out.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	cancel()
	_ = cmd.Wait()
	if _, err := io.ReadAll(out); err != nil {
		t.Errorf("a descendant lives on: %v", err)
	}
}
