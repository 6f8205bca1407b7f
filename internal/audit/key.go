package audit

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"

	"github.com/drover-sh/drover"
)

const keyIDLength = 16

// ErrNotAKey means that a text is not what `drover audit key` prints.
var ErrNotAKey = errors.New("not an Ed25519 public key")

// DescribeKey returns a key in the form that [ParseKey] reads.
func DescribeKey(key ed25519.PublicKey) (drover.AuditKey, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return drover.AuditKey{}, err
	}
	block := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	return drover.AuditKey{Algorithm: "Ed25519", ID: keyID(key), PublicKey: string(block)}, nil
}

// ParseKey reads a [drover.AuditKey] as JSON, or its PEM block alone.
func ParseKey(saved string) (ed25519.PublicKey, error) {
	var described drover.AuditKey
	if json.Unmarshal([]byte(saved), &described) == nil {
		saved = described.PublicKey
	}
	if block, _ := pem.Decode([]byte(saved)); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		if key, ok := parsed.(ed25519.PublicKey); ok {
			return key, nil
		}
	}
	return nil, ErrNotAKey
}

func keyID(key ed25519.PublicKey) string { return hash(key)[:keyIDLength] }
