package acp

import (
	"crypto/sha256"
	"hash"
	"strings"

	"github.com/drover-sh/drover/internal/sys/text"
)

const maxAnswer = 4 << 20

// An answer keeps the last block of a turn's text that is not blank.
type answer struct {
	earlier string
	head    []byte
	length  int64
	digest  hash.Hash
}

func (a *answer) write(piece string) {
	if a.digest == nil {
		a.digest = sha256.New()
	}
	a.digest.Write([]byte(piece))
	a.length += int64(len(piece))
	a.head = append(a.head, piece[:min(len(piece), maxAnswer-len(a.head))]...)
}

func (a *answer) endBlock() { *a = answer{earlier: a.String()} }

// dropBlock forgets text that is about to be sent again.
func (a *answer) dropBlock() { *a = answer{earlier: a.earlier} }

func (a *answer) String() string {
	block := string(a.head)
	switch {
	case a.length > maxAnswer:
		return strings.ToValidUTF8(block, "") + text.CutMark(a.length, [sha256.Size]byte(a.digest.Sum(nil)))
	case strings.TrimSpace(block) == "":
		return a.earlier
	default:
		return block
	}
}
