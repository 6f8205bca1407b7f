package discord

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/loopback"
)

// downloadLimit is for all of a message's files, since later messages wait for them.
const downloadLimit = 30 * time.Second

// download gets a message's files. One that cannot be had says why, and
// admission then rejects the message.
func (a *api) download(ctx context.Context, attachments []attachment) []drover.Attachment {
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	var files []drover.Attachment
	room := drover.MaxTotalAttachmentBytes + 1
	for _, attached := range attachments {
		// It reads no more than admission needs to see that a limit is passed.
		data, err := a.fetch(ctx, attached.URL, min(room, drover.MaxAttachmentBytes+1))
		file := drover.Attachment{Name: attached.Name, Data: data}
		if err != nil {
			file = drover.Attachment{Name: attached.Name, Unreadable: explain(err).Error()}
		}
		files, room = append(files, file), room-len(data)
	}
	return files
}

func (a *api) fetch(ctx context.Context, address string, limit int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Scheme != "https" && !loopback.Host(request.URL.Hostname()) {
		return nil, errors.New("its address is not an https URL")
	}
	response, err := a.web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the download got %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, int64(limit)))
}
