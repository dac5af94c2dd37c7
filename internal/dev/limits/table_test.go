package limits_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// A trial makes an input of a size, and returns the product's verdict.
type trial struct {
	row string
	// accepted is 0 where an input at the limit would take too long to make.
	accepted, refused int
	refusal           string
	try               func(t *testing.T, size int) error
}

func tryAll(t *testing.T, trials []trial) {
	for _, c := range trials {
		t.Run(strings.ReplaceAll(c.row, "/", ""), func(t *testing.T) {
			if !limits.Capped(t, c.row) {
				return
			}
			if c.accepted > 0 {
				if err := c.try(t, c.accepted); err != nil {
					t.Errorf("%d is refused: %.300v", c.accepted, err)
				}
			}
			if err := c.try(t, c.refused); err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%d gives %.300v, not %q", c.refused, err, c.refusal)
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second[T any](_ T, err error) error { return err }

// padded fills text up to a size, with lines that are comments in YAML and HCL.
func padded(text string, size int) string {
	line := "#" + strings.Repeat(" ", 98) + "\n"
	return (text + "\n" + strings.Repeat(line, size/len(line)+1))[:size]
}

func nested(open, core, end string, depth int) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
}

func joined(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestEveryRowHasATrial(t *testing.T) {
	var sources strings.Builder
	err := filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".tools" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, "_test.go") {
			if text := string(must(os.ReadFile(path))); strings.Contains(text, "limits.Capped(") || strings.Contains(text, "tryAll(") {
				sources.WriteString(text)
			}
		}
		return err
	})
	rows := regexp.MustCompile(`(?m)^\| ([^*|]+?)( †)? \| `).FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "limits.md")))), -1)
	if err != nil || len(rows) < 40 {
		t.Fatalf("%d rows were read: %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		if !strings.Contains(sources.String(), strconv.Quote(row[1])) {
			t.Errorf("no trial names %q", row[1])
		}
	}
}
