package drover

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
)

const daemonPath = "/v1/daemon"

// Audit yields a session's trail as it stands, one OCSF event at a time. An
// error is the last value, and means that the trail is not whole.
func (c *Client) Audit(ctx context.Context, session string) iter.Seq2[json.RawMessage, error] {
	return c.audit(ctx, sessionPath(session))
}

// DaemonAudit is [Client.Audit] for the events that belong to no session.
func (c *Client) DaemonAudit(ctx context.Context) iter.Seq2[json.RawMessage, error] {
	return c.audit(ctx, daemonPath)
}

// AuditReceipt has the daemon sign a session's trail as it stands.
func (c *Client) AuditReceipt(ctx context.Context, session string) (AuditReceipt, error) {
	return c.auditReceipt(ctx, sessionPath(session))
}

// DaemonAuditReceipt is [Client.AuditReceipt] for [Client.DaemonAudit].
func (c *Client) DaemonAuditReceipt(ctx context.Context) (AuditReceipt, error) {
	return c.auditReceipt(ctx, daemonPath)
}

// AuditKey returns the key that checks receipts.
func (c *Client) AuditKey(ctx context.Context) (AuditKey, error) {
	return call[AuditKey](ctx, c, http.MethodGet, "/v1/audit/key", nil)
}

func (c *Client) audit(ctx context.Context, owner string) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		seen := 0
		err := c.transport.persist(ctx, func() error {
			stream, err := c.transport.open(ctx, http.MethodGet, fmt.Sprint(owner, "/audit?after=", seen), nil, false)
			if err != nil {
				return err
			}
			defer stream.Close()
			return readLines(stream, func(line []byte) (bool, error) {
				seen++
				return yield(line, nil), nil
			})
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func (c *Client) auditReceipt(ctx context.Context, owner string) (AuditReceipt, error) {
	raw, err := call[json.RawMessage](ctx, c, http.MethodGet, owner+"/receipt", nil)
	if err != nil {
		return AuditReceipt{}, err
	}
	receipt := AuditReceipt{Raw: raw}
	err = json.Unmarshal(raw, &receipt)
	return receipt, err
}
