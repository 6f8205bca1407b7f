package admission

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

// Content is what a message says.
type Content struct {
	Prompt      string
	Attachments []Attachment
}

// An Attachment is a file that passed the checks. Its MediaType is text/plain
// (UTF-8), application/pdf, or image/png, jpeg, gif or webp.
type Attachment struct {
	Name      string
	MediaType string
	Data      []byte
}

// CheckContent returns a request's content, or the cause for rejecting it.
func CheckContent(prompt string, files []drover.Attachment) (Content, rejection.Cause) {
	if strings.TrimSpace(prompt) == "" && len(files) == 0 {
		return Content{}, rejection.Cause{Kind: drover.RejectedEmptyMessage}
	}
	if len(files) > drover.MaxAttachments {
		return Content{}, invalid("there are %d, and the limit is %d", len(files), drover.MaxAttachments)
	}
	content, total := Content{Prompt: prompt}, 0
	for _, file := range files {
		total += len(file.Data)
		switch {
		case file.Unreadable != "":
			return Content{}, rejection.Cause{Kind: drover.RejectedAttachmentUnreadable, Detail: file.Name + ": " + file.Unreadable}
		case len(file.Data) > drover.MaxAttachmentBytes:
			return Content{}, invalid("%s is larger than %d MiB", file.Name, drover.MaxAttachmentBytes>>20)
		case total > drover.MaxTotalAttachmentBytes:
			return Content{}, invalid("with %s they pass %d MiB in all", file.Name, drover.MaxTotalAttachmentBytes>>20)
		case len(file.Data) == 0:
			return Content{}, invalid("%s is empty", file.Name)
		}
		attachment, ok := recognise(file)
		if !ok {
			return Content{}, invalid("%s is not UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image", file.Name)
		}
		content.Attachments = append(content.Attachments, attachment)
	}
	return content, rejection.Cause{}
}

func invalid(format string, args ...any) rejection.Cause {
	return rejection.Cause{Kind: drover.RejectedAttachmentInvalid, Detail: fmt.Sprintf(format, args...)}
}

// recognise finds a file's media type from its bytes and not its name, since a provider refuses an image
// whose stated type is wrong.
func recognise(file drover.Attachment) (Attachment, bool) {
	has := func(offset int, magic string) bool {
		return len(file.Data) > offset && bytes.HasPrefix(file.Data[offset:], []byte(magic))
	}
	attachment := Attachment{Name: file.Name, Data: file.Data}
	switch {
	case has(0, "\x89PNG\r\n\x1a\n"):
		attachment.MediaType = "image/png"
	case has(0, "\xff\xd8\xff"):
		attachment.MediaType = "image/jpeg"
	case has(0, "GIF87a"), has(0, "GIF89a"):
		attachment.MediaType = "image/gif"
	case has(0, "RIFF") && has(8, "WEBP"):
		attachment.MediaType = "image/webp"
	case has(0, "%PDF-"):
		attachment.MediaType = "application/pdf"
	default:
		decoded, err := textfile.Decode(file.Data)
		if err != nil {
			return Attachment{}, false
		}
		attachment.MediaType, attachment.Data = "text/plain", []byte(decoded)
	}
	return attachment, true
}
