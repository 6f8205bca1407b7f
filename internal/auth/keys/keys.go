// Package keys creates and loads the daemon's signing keys: one for audit receipts, and one for tokens.
package keys

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/drover-sh/drover/internal/sys/durable"
)

// The purposes of keys.
const (
	Audit = "audit"
	Token = "token"
)

// A Key is an Ed25519 key in an owner-only file, made when it is first needed.
// It is safe for concurrent use.
type Key struct {
	path string

	mu      sync.Mutex
	private ed25519.PrivateKey
}

// At returns the key of one purpose in a folder. Only the daemon may use it.
func At(dir, purpose string) *Key { return &Key{path: filepath.Join(dir, purpose+".pem")} }

// Private returns the key. A file that is damaged is never replaced, since all
// that it signed would stop verifying.
func (k *Key) Private() (ed25519.PrivateKey, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.private != nil {
		return k.private, nil
	}
	data, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = k.create()
	}
	if err != nil {
		return nil, err
	}
	if k.private = parse(data); k.private == nil {
		return nil, fmt.Errorf("%s is not an Ed25519 key; restore it, or delete it to start with a new one", k.path)
	}
	return k.private, nil
}

// Stored returns the key's file as it is, or nil if none has been needed yet.
func (k *Key) Stored() ([]byte, error) {
	data, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		_, err = k.Private()
	}
	return data, err
}

// Of returns the key in some PEM data, for a key that is not kept in a local file.
func Of(data []byte) (*Key, error) {
	if private := parse(data); private != nil {
		return &Key{private: private}, nil
	}
	return nil, errors.New("it is not an Ed25519 key")
}

func parse(data []byte) (private ed25519.PrivateKey) {
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		private, _ = parsed.(ed25519.PrivateKey)
	}
	return private
}

// Fresh returns a new key as PEM.
func Fresh() ([]byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), nil
}

func (k *Key) create() ([]byte, error) {
	data, err := Fresh()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return nil, err
	}
	return data, durable.WriteFile(k.path, data)
}
