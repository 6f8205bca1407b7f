package notify

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// The limits are in bytes, which are never fewer than a service's characters.
const (
	discordBytes = 2000
	// ntfy makes an attachment of a message past 4,096 bytes, and Slack advises 4,000.
	plainBytes = 3800

	discordSuppressEmbeds = 1 << 2
	ntfyDefault, ntfyHigh = 3, 4
)

// A parcel is a notification in one service's form. Text from a prompt or an
// agent is only ever in its JSON body.
type parcel struct {
	address url.URL
	header  http.Header
	body    []byte
}

func (e endpoint) wrap(n drover.Notification, now time.Time) parcel {
	p := parcel{address: e.address, header: http.Header{}}
	switch e.kind {
	case config.TargetSlack:
		p.body = slackBody(n)
	case config.TargetDiscord:
		// Without wait, Discord reports success for a message that it did not save.
		query := p.address.Query()
		query.Set("wait", "true")
		p.address.RawQuery, p.body = query.Encode(), discordBody(n)
	case config.TargetNtfy:
		// JSON goes to the root, and keeps the title out of a header.
		root, topic := path.Split(p.address.Path)
		p.address.Path, p.body = root, ntfyBody(n, topic)
		if e.token != "" {
			p.header.Set("Authorization", "Bearer "+e.token)
		}
	default:
		p.body = bytes.TrimSpace(encode(n))
		p.header.Set("Webhook-Id", string(n.ID))
		p.header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
		if e.key != nil {
			p.header.Set("Webhook-Signature", sign(e.key, n.ID, now, p.body))
		}
	}
	return p
}

// sign follows Standard Webhooks.
func sign(key []byte, id drover.NotificationID, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%d.%s", id, at.Unix(), body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func slackBody(n drover.Notification) []byte {
	// Mentions and disguised links both need an angle bracket.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	return encode(struct {
		Text        string `json:"text"`
		Markdown    bool   `json:"mrkdwn"`
		UnfurlLinks bool   `json:"unfurl_links"`
		UnfurlMedia bool   `json:"unfurl_media"`
	}{Text: escape.Replace(fit(n.Title+"\n", n.Text, nextLine(n), plainBytes))})
}

func discordBody(n drover.Notification) []byte {
	var title strings.Builder
	for _, r := range n.Title {
		if strings.ContainsRune("\\*_~`|<>[]@", r) {
			title.WriteByte('\\')
		}
		title.WriteRune(r)
	}
	// Nothing is markup in a code block, and only three backticks in a row end one.
	disarm := strings.NewReplacer("``", "`\u200b`\u200b")
	type mentions struct {
		Parse []string `json:"parse"`
	}
	return encode(struct {
		Content  string   `json:"content"`
		Mentions mentions `json:"allowed_mentions"`
		Flags    int      `json:"flags"`
	}{
		Content:  fit("**"+title.String()+"**\n```\n", disarm.Replace(n.Text), disarm.Replace(nextLine(n))+"\n```", discordBytes),
		Mentions: mentions{Parse: []string{}}, Flags: discordSuppressEmbeds,
	})
}

func ntfyBody(n drover.Notification, topic string) []byte {
	priority := ntfyHigh
	switch n.Type {
	case drover.NotifyFinished, drover.NotifyWaiting, drover.NotifyReview, drover.NotifyTest:
		if n.Task == nil || !words.NeedsPerson(*n.Task) {
			priority = ntfyDefault // No work stands still for want of the person.
		}
	default:
	}
	return encode(struct {
		Topic    string `json:"topic"`
		Title    string `json:"title"`
		Message  string `json:"message"`
		Priority int    `json:"priority"`
	}{topic, n.Title, fit("", n.Text, nextLine(n), plainBytes), priority})
}

func nextLine(n drover.Notification) string {
	if n.Next == "" {
		return ""
	}
	return "\nNext: " + n.Next
}

// fit joins three texts within a limit, at the cost of the middle one.
func fit(head, middle, tail string, limit int) string {
	const mark = " […]"
	if room := limit - len(head) - len(tail); len(middle) > room {
		middle = text.First(middle, max(room-len(mark), 0)) + mark
	}
	return head + middle + tail
}

// encode returns one line of JSON, with its newline.
func encode(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A notification was JSON in the store already.
	return line.Bytes()
}
