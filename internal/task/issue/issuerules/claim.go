package issuerules

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
)

// A Claim is posted on an issue before that becomes a task, since daemons may share nothing but the forge.
// The earliest claim of the highest round holds the issue.
type Claim struct {
	// Round counts the times that the issue was taken.
	Round int `json:"round"`
	// ID is also that of the task's first message.
	ID drover.MessageID `json:"id"`
	// Label is a digest of the label by which the issue was taken, or empty if a person named it.
	Label string `json:"label,omitempty"`
	// Seen has a digest of each labelling that the issue had then. None of them asks for another task.
	Seen []string `json:"seen,omitempty"`
}

// NewClaim returns the claim of a round. labellings has those of all the labels.
func NewClaim(round int, id drover.MessageID, label string, labellings []forge.Labelling) Claim {
	claim := Claim{Round: round, ID: id, Label: labelDigest(label)}
	for _, labelling := range labellings {
		claim.Seen = append(claim.Seen, digest(labelling.ID))
	}
	return claim
}

// Marker is that of the claim's comment, and holds all of the claim.
func (c Claim) Marker() string {
	return strings.Join(append([]string{"claim", strconv.Itoa(c.Round), string(c.ID), c.Label}, c.Seen...), ".")
}

// ReleaseMarker is that of the comment which says that the claim is over.
func (c Claim) ReleaseMarker() string { return "release." + string(c.ID) }

func parseClaim(marker string) (Claim, bool) {
	parts := strings.Split(marker, ".")
	if len(parts) < 4 || parts[0] != "claim" {
		return Claim{}, false
	}
	round, err := strconv.Atoi(parts[1])
	return Claim{Round: round, ID: drover.MessageID(parts[2]), Label: parts[3], Seen: parts[4:]}, err == nil
}

// Holder returns the claim that holds an issue, and whether that has been released. Its Round is 0 if there is none.
func Holder(comments []forge.Comment) (holder Claim, released bool) {
	var markers []string
	for _, comment := range comments {
		// A drover in CI posts as a bot, and only an admin can install one.
		if comment.Own || comment.CanWrite || comment.Bot {
			markers = append(markers, forge.MarkerOf(comment.Body))
		}
	}
	for _, marker := range markers {
		if claim, is := parseClaim(marker); is && claim.Round > holder.Round {
			holder = claim
		}
	}
	return holder, slices.Contains(markers, holder.ReleaseMarker())
}

func labelDigest(label string) string {
	if label == "" {
		return ""
	}
	return digest(strings.ToLower(label))
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}
