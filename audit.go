package drover

import (
	"encoding/json"
	"time"
)

// An AuditReceipt is the daemon's signed statement of an audit trail's length and last hash.
type AuditReceipt struct {
	// Session is empty for the daemon's own trail.
	Session string `json:"session"`
	// Length counts the events, and Head is the hash of the last.
	Length int64  `json:"length"`
	Head   string `json:"head"`
	// Totals is what the session had spent.
	Totals Usage `json:"totals"`
	// StopReasonID and its caption are those of the last event that has them.
	StopReasonID *StopReason  `json:"stopReasonId"`
	StopReason   OptionalText `json:"stopReason" nullable:"true"`
	SignedAt     time.Time    `json:"signedAt"`
	KeyID        string       `json:"keyId"`
	// Signature is Ed25519, in base64, over the RFC 8785 form of all other fields.
	Signature string `json:"signature,omitempty"`

	// Raw is the receipt as it was signed. Save this, since a newer daemon may
	// sign fields that this type lacks.
	Raw json.RawMessage `json:"-"`
}

// An AuditKey is the public half of the key that signs receipts.
type AuditKey struct {
	Algorithm string `json:"algorithm"`
	// ID is the start of the SHA-256 of the key's 32 bytes, in hex.
	ID string `json:"id"`
	// PublicKey is a PEM block.
	PublicKey string `json:"publicKey"`
}
