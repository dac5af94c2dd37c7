package broker

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
)

// settleTime is the coarsest tick of a file system's clock. Within it, a file can change again
// and keep its stamp.
const settleTime = 2 * time.Second

// checksum is that of a package, for as long as its files have the same stamps.
type checksum struct {
	mu          sync.Mutex
	stamps, sum string
}

// checksum hashes a package only if one of its files has changed since any broker with this
// CacheDir did.
func (b *Broker) checksum(dir string) (string, error) {
	entry, _ := b.checksums.LoadOrStore(dir, new(checksum))
	known := entry.(*checksum)
	known.mu.Lock()
	defer known.mu.Unlock()

	stamps, settled, err := stampsOf(dir)
	if err != nil || stamps == known.stamps {
		return known.sum, err
	}
	note := filepath.Join(b.CacheDir, fmt.Sprintf("%x", sha256.Sum256([]byte(dir))))
	if b.CacheDir != "" {
		text, _ := os.ReadFile(note)
		if sum, ok := strings.CutSuffix(string(text), " "+stamps); ok {
			known.stamps, known.sum = stamps, sum
			return sum, nil
		}
	}
	sum, err := dirhash.HashDir(dir, "", dirhash.Hash1)
	if err != nil {
		return "", err
	}
	if !settled {
		return sum, nil
	}
	known.stamps, known.sum = stamps, sum
	if b.CacheDir != "" && os.MkdirAll(b.CacheDir, 0o700) == nil {
		_ = os.WriteFile(note, []byte(sum+" "+stamps), 0o600) // one that is cut short matches nothing
	}
	return sum, nil
}

func stampsOf(dir string) (digest string, settled bool, err error) {
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", false, err
	}
	all, settled := sha256.New(), true
	for _, name := range names {
		text, changed, err := stamp(filepath.Join(dir, name))
		if err != nil {
			return "", false, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
		fmt.Fprintf(all, "%q %s", name, text)
		settled = settled && time.Since(changed) > settleTime
	}
	return fmt.Sprintf("%x", all.Sum(nil)), settled, nil
}
