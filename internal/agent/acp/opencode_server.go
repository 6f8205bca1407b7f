package acp

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const openCodeUser = "opencode"

// An openCodeServer is the HTTP API that `opencode acp` always serves on
// loopback, and of which its ACP is a partial view.
type openCodeServer struct {
	port     string
	password string
	folder   string
	client   *http.Client
}

// newOpenCodeServer chooses the port, since OpenCode would not tell its own choice.
func newOpenCodeServer(folder string) (*openCodeServer, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("finding a free port: %w", err)
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return &openCodeServer{
		port:     port,
		password: rand.Text(),
		folder:   folder,
	}, err
}

// open returns the body of a successful response.
func (s *openCodeServer) open(ctx context.Context, method, path string, input any) (io.ReadCloser, error) {
	var body []byte
	if input != nil {
		var err error
		if body, err = json.Marshal(input); err != nil {
			return nil, err
		}
	}
	address := "http://127.0.0.1:" + s.port + path + "?directory=" + url.QueryEscape(s.folder)
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(openCodeUser, s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		said, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorText))
		return nil, fmt.Errorf("%s %s: %s %s", method, path, response.Status, said)
	}
	return response.Body, nil
}

func (s *openCodeServer) get(ctx context.Context, path string, output any) error {
	body, err := s.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(output)
}

func (s *openCodeServer) post(ctx context.Context, path string, input any) error {
	body, err := s.open(ctx, http.MethodPost, path, input)
	if err != nil {
		return err
	}
	return body.Close()
}

// readOpenCodeEvents returns at the end of the stream.
func readOpenCodeEvents(stream io.Reader, handle func(openCodeEvent)) {
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			var message struct{ Payload openCodeEvent }
			// Each type of event has its own shape. Whatever does not fit stays zero.
			_ = json.Unmarshal(data, &message)
			handle(message.Payload)
		}
	}
}
