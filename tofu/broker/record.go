package broker

// A recording holds a command's calls in the order of their answers, and of each answer only a digest.
// A request may quote an earlier answer, and so a secret. Each is therefore sealed with a key made from
// the seed and the answers that came before it: only those whom the providers answer alike can read it.

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxRecorded bounds the requests of one recording, before they are compressed.
const maxRecorded = 32 << 20

type recording struct {
	Salt      string             `json:"salt"`
	Providers []recordedProvider `json:"providers"` // one for each process
	Calls     []recordedCall     `json:"calls"`
}

type recordedProvider struct {
	Address  string `json:"address"`
	Checksum string `json:"checksum"`
	// Primed tells that it must be asked for its schema first.
	Primed bool `json:"primed,omitempty"`
}

type recordedCall struct {
	Provider int    `json:"provider"`
	Method   string `json:"method"`
	// After is how many of the calls had been answered when this one was sent.
	After   int    `json:"after"`
	Request []byte `json:"request"`
	Answer  []byte `json:"answer"`
}

// The calls that may be sent again, by their names in both protocols. Those about schemas are left out of
// a recording, since a program gives the same ones. Any other call spoils it.
var (
	readingCalls = strings.Fields(`Configure ConfigureProvider UpgradeResourceState UpgradeResourceIdentity
		ReadResource ReadDataSource PlanResourceChange CallFunction`)
	validatingCalls = strings.Fields(`PrepareProviderConfig ValidateProviderConfig ValidateResourceTypeConfig
		ValidateResourceConfig ValidateDataSourceConfig ValidateDataResourceConfig`)
	schemaCalls = strings.Fields(`GetSchema GetProviderSchema GetMetadata GetFunctions GetResourceIdentitySchemas`)
)

// tape gathers a session's calls. It holds them in the clear, and is only in memory.
type tape struct {
	mu        sync.Mutex
	processes []*process
	providers []recordedProvider
	calls     []recordedCall
	validated map[[sha256.Size]byte]bool
	size      int
	spoilt    error
}

// begin notes that a call is sent, and returns what to call before its answer is passed on.
func (t *tape) begin(x *proxy, p *process, method string, request []byte) (answered func(answer []byte)) {
	name := path.Base(method)
	if t == nil || slices.Contains(schemaCalls, name) {
		return func([]byte) {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.processes, p) {
		known := x.schema.Load()
		t.processes = append(t.processes, p)
		t.providers = append(t.providers, recordedProvider{x.program.address, x.program.checksum, known == nil || !known.optional})
	}
	call := recordedCall{Provider: slices.Index(t.processes, p), Method: method, After: len(t.calls), Request: bytes.Clone(request)}
	return func(answer []byte) {
		call.Answer = digest(answer)
		t.add(call)
	}
}

func (t *tape) add(call recordedCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch name := path.Base(call.Method); {
	case slices.Contains(validatingCalls, name):
		// OpenTofu validates each block twice, and again for each of its instances.
		same := sha256.Sum256(fmt.Appendf(nil, "%d %s %x %x", call.Provider, name, digest(call.Request), call.Answer))
		if t.validated[same] {
			return
		}
		t.validated[same] = true
	case !slices.Contains(readingCalls, name):
		t.spoilt = fmt.Errorf("its plan calls %s, which is not known to be safe to repeat", name)
	}
	if t.size += len(call.Request); t.size > maxRecorded {
		t.spoilt = fmt.Errorf("its plan sends the providers more than %d MiB", maxRecorded>>20)
	}
	if t.calls = append(t.calls, call); t.spoilt != nil {
		t.calls = nil
	}
}

// spoil notes a call that got no answer.
func (t *tape) spoil() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.spoilt = errors.New("a provider failed a call of its plan")
	}
}

// Recording returns the calls of a session with [Options.Record], for [Broker.Replay] with the same seed.
// Its error says why they cannot be replayed. The session may have been closed.
func (s *Session) Recording(seed []byte) ([]byte, error) {
	t := s.tape
	if t == nil {
		return nil, errors.New("its calls were not recorded")
	}
	for _, p := range s.o.Packages {
		if s.proxies[p.Address] == nil {
			return nil, fmt.Errorf("OpenTofu starts %s itself", strings.Join(slices.Sorted(maps.Keys(s.declined)), ", "))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spoilt != nil {
		return nil, t.spoilt
	}
	r := recording{Salt: rand.Text(), Providers: t.providers}
	keys := [][]byte{digest([]byte(r.Salt), seed)}
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	for i, call := range t.calls {
		var packed bytes.Buffer
		packer.Reset(&packed)
		if _, err := packer.Write(call.Request); errors.Join(err, packer.Close()) != nil {
			return nil, errors.New("its calls cannot be compressed")
		}
		keys = append(keys, digest(keys[i], call.Answer))
		call.Request = sealer(keys[call.After]).Seal(nil, nil, packed.Bytes(), nil)
		call.Answer = proof(keys[call.After], call.Answer)
		r.Calls = append(r.Calls, call)
	}
	return json.Marshal(r)
}

// digest hashes parts of which all but the last have a fixed length.
func digest(parts ...[]byte) []byte {
	sum := sha256.Sum256(bytes.Join(parts, nil))
	return sum[:]
}

// proof lets an answer be compared, and gives no key away.
func proof(key, answerDigest []byte) []byte { return digest([]byte("proof"), key, answerDigest) }

func sealer(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key)                 // a digest has a key's length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and this takes any AES
	return aead
}
