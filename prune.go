package drover

import (
	"context"
	"net/http"
	"time"
)

// A PruneRequest asks for old closed sessions and finished reviews to be removed for good.
type PruneRequest struct {
	// OlderThan is how long a session or a review must have been quiet, such as 30d or 12h.
	OlderThan string `json:"olderThan"`
	// Idle has old idle sessions closed and removed too.
	Idle bool `json:"idle,omitempty"`
	// DryRun changes nothing, and reports what would be removed.
	DryRun bool `json:"dryRun,omitempty"`
}

// A PruneReport says what became of the sessions and reviews that were last active before a time.
type PruneReport struct {
	Before time.Time `json:"before"`
	DryRun bool      `json:"dryRun"`
	// Sessions and Reviews were removed.
	Sessions []string   `json:"sessions"`
	Reviews  []ReviewID `json:"reviews"`
	Kept     []Spared   `json:"kept"`
	// KeptFiles has a folder for each removed worktree that had files which no commit has.
	KeptFiles []string `json:"keptFiles,omitempty"`
	// Clones are the folders of the clones that were removed, on the host that was asked.
	Clones []string `json:"clones,omitempty"`
	// Idle counts the sessions that stay only because they are not closed.
	Idle int `json:"idle"`
	// BytesBefore and BytesAfter are the size of the store.
	BytesBefore int64 `json:"bytesBefore"`
	BytesAfter  int64 `json:"bytesAfter"`
	// Warning says why free space was not given back to the disk.
	Warning string `json:"warning,omitempty"`
}

// Spared is a session or a review that is old enough to prune, and is still needed.
type Spared struct {
	Session string   `json:"session,omitempty"`
	Review  ReviewID `json:"review,omitempty"`
	Reason  string   `json:"reason"`
}

// Pruned is what stays on record of a removed session: the length and last hash of its audit trail. They
// can still prove that an earlier export is complete.
type Pruned struct {
	Session     string `json:"session"`
	TrailLength int64  `json:"trailLength"`
	TrailHash   string `json:"trailHash,omitempty"`
}

// Prune removes old sessions and reviews. Ending ctx stops it between two small
// steps, and the next call goes on from there.
func (c *Client) Prune(ctx context.Context, request PruneRequest) (PruneReport, error) {
	return call[PruneReport](ctx, c, http.MethodPost, "/v1/prune", request)
}
