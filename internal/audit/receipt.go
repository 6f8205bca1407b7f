package audit

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
)

// StopMark is in every line that has a stop reason, and in no other, since the
// quotes inside a string are escaped.
const StopMark = `"stop_reason_id":`

// ErrNotAReceipt means that a text is not even a damaged receipt.
var ErrNotAReceipt = errors.New("not a receipt")

// A Standing is where a chain and its session stood at one moment.
type Standing struct {
	Session string
	Head    Head
	Totals  drover.Usage
	// LastStop is the last line with a [StopMark], if there is one.
	LastStop string
}

// Sign returns the receipt for a standing.
func Sign(s Standing, at time.Time, key ed25519.PrivateKey) (drover.AuditReceipt, error) {
	receipt := drover.AuditReceipt{
		Session: s.Session, Length: s.Head.Length, Head: s.Head.hash(), Totals: exact(s.Totals),
		// Tools that read a time and write it back tend to change its fraction.
		SignedAt: at.UTC().Truncate(time.Second),
		KeyID:    keyID(key.Public().(ed25519.PublicKey)),
	}
	if s.LastStop != "" {
		stop, err := parseObject([]byte(s.LastStop))
		if err != nil {
			return drover.AuditReceipt{}, fmt.Errorf("the trail's last stop is damaged: %w", err)
		}
		receipt.StopReasonID = member[*drover.StopReason](stop, "stop_reason_id")
		receipt.StopReason = member[drover.OptionalText](stop, "stop_reason")
	}
	covered, err := canonical(receipt)
	if err != nil {
		return drover.AuditReceipt{}, err
	}
	receipt.Signature = base64.StdEncoding.EncodeToString(ed25519.Sign(key, covered))
	receipt.Raw, err = json.Marshal(receipt)
	return receipt, err
}

// ParseReceipt reads a receipt without checking its signature. The error is
// [ErrNotAReceipt] or a [*Fault].
func ParseReceipt(saved string) (drover.AuditReceipt, error) {
	if !strings.Contains(saved, `"signature"`) && !strings.Contains(saved, `"keyId"`) {
		return drover.AuditReceipt{}, ErrNotAReceipt
	}
	members, err := parseObject([]byte(saved))
	if err != nil {
		return drover.AuditReceipt{}, fault(BadReceipt, 0, "the receipt was changed (%v)", err)
	}
	return drover.AuditReceipt{
		Session:      member[string](members, "session"),
		Length:       member[int64](members, "length"),
		Head:         member[string](members, "head"),
		Totals:       member[drover.Usage](members, "totals"),
		StopReasonID: member[*drover.StopReason](members, "stopReasonId"),
		StopReason:   member[drover.OptionalText](members, "stopReason"),
		SignedAt:     member[time.Time](members, "signedAt"),
		KeyID:        member[string](members, "keyId"),
		Signature:    member[string](members, "signature"),
		Raw:          json.RawMessage(saved),
	}, nil
}

// checkSignature works on the receipt's raw form, to cover unknown fields too.
func checkSignature(receipt drover.AuditReceipt, key ed25519.PublicKey) error {
	members, err := parseObject(receipt.Raw)
	if err != nil {
		return err
	}
	delete(members, "signature")
	covered, err := canonical(members)
	if err != nil {
		return err
	}
	// The decoder takes several spellings of the same bytes, and only one is ours.
	signature, _ := base64.StdEncoding.DecodeString(receipt.Signature)
	switch {
	case base64.StdEncoding.EncodeToString(signature) == receipt.Signature && ed25519.Verify(key, covered, signature):
		return nil
	case receipt.KeyID != keyID(key):
		return fault(WrongKey, 0, "the receipt names the key %.40q, and this key is %q; use the key of the daemon that signed it",
			receipt.KeyID, keyID(key))
	}
	return fault(BadReceipt, 0, "the receipt was changed after it was signed")
}
