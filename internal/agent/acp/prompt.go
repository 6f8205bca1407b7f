package acp

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

func promptBlocks(prompt agent.Prompt, accepts sdk.PromptCapabilities) ([]sdk.ContentBlock, error) {
	var blocks []sdk.ContentBlock
	if prompt.Text != "" {
		blocks = append(blocks, sdk.TextBlock(prompt.Text))
	}
	for _, file := range prompt.Attachments {
		block, err := attachmentBlock(file, accepts)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	// A command would take the marker for an argument.
	if !isSlashCommand(prompt.Text) {
		blocks = append(blocks, sdk.TextBlock(marker(prompt.ID)))
	}
	return blocks, nil
}

func attachmentBlock(file agent.Attachment, accepts sdk.PromptCapabilities) (sdk.ContentBlock, error) {
	uri := "attachment:///" + url.PathEscape(file.Name)
	isImage, isText := strings.HasPrefix(file.MediaType, "image/"), strings.HasPrefix(file.MediaType, "text/")
	switch {
	case isImage && accepts.Image:
		return sdk.ImageBlock(base64.StdEncoding.EncodeToString(file.Data), file.MediaType), nil
	case isText && accepts.EmbeddedContext:
		contents := sdk.TextResourceContents{Uri: uri, MimeType: &file.MediaType, Text: string(file.Data)}
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &contents}), nil
	case isText:
		return sdk.TextBlock(fmt.Sprintf("Attached file %q:\n%s", file.Name, file.Data)), nil
	case !isImage && accepts.EmbeddedContext:
		contents := sdk.BlobResourceContents{Uri: uri, MimeType: &file.MediaType, Blob: base64.StdEncoding.EncodeToString(file.Data)}
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: &contents}), nil
	default:
		return sdk.ContentBlock{}, fmt.Errorf("this agent takes no %s attachments, such as %q", file.MediaType, file.Name)
	}
}

// isSlashCommand tells "/compact" and "/review HEAD" from "/etc/hosts is wrong".
func isSlashCommand(prompt string) bool {
	name, ok := strings.CutPrefix(prompt, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name = name[:end]
	}
	return ok && name != "" && !strings.ContainsAny(name, "/.*")
}

// asProse keeps a prompt from being taken for a command. Agents look for one
// after any blank space, and Gemini CLI's may begin with a $ as well.
func asProse(prompt string) string {
	visible := strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.IndexAny(visible, "/$") == 0 {
		return "Message:\n" + prompt
	}
	return prompt
}

// marker is a digest because a caller may choose any id, and the model reads it.
func marker(id drover.MessageID) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("[drover:%x]", sum[:6])
}

// A search looks for a marker in text that comes in pieces.
type search struct {
	marker string
	tail   string
	found  bool
}

func (s *search) scan(piece string) {
	seen := s.tail + piece
	s.found = s.found || strings.Contains(seen, s.marker)
	s.tail = seen[max(0, len(seen)-len(s.marker)):]
}
