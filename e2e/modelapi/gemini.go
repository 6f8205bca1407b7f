package modelapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// geminiSummaryTag is in the instructions with which Gemini CLI asks for a summary.
const geminiSummaryTag = "<state_snapshot>"

func (s *Server) routeGemini(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1beta/models/{call}", s.serveGemini)
}

func (s *Server) serveGemini(w http.ResponseWriter, r *http.Request) {
	// Only a body that was read to its end lets the server see the client leave.
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var body geminiRequest
	if err := json.Unmarshal(data, &body); err != nil {
		writeGeminiError(w, Error(Failure{Status: http.StatusBadRequest, Message: err.Error()}))
		return
	}
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if method == "countTokens" {
		writeJSON(w, http.StatusOK, json.RawMessage(fmt.Sprintf(`{"totalTokens":%d}`, InputTokens)))
		return
	}

	reply := body.sideReply()
	if request := body.neutral(model, r.Header); len(request.Tools) > 0 || request.Compaction {
		var due bool
		if reply, due = s.answer(r.Context(), request, data); !due {
			return
		}
	}
	switch {
	case reply.failure != nil:
		writeGeminiError(w, reply)
	case method == "streamGenerateContent":
		streamGemini(w, reply)
	case reply.dropped:
		panic(http.ErrAbortHandler)
	default:
		writeJSON(w, http.StatusOK, lastGeminiChunk(reply, geminiParts(reply.blocks)))
	}
}

type geminiRequest struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	GenerationConfig  struct{ ResponseMimeType string }
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text             string        `json:"text,omitempty"`
	Thought          bool          `json:"thought,omitempty"`
	FunctionCall     *geminiCall   `json:"functionCall,omitempty"`
	FunctionResponse *geminiResult `json:"functionResponse,omitempty"`
	InlineData       *geminiMedia  `json:"inlineData,omitempty"`
}

type geminiCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type geminiResult struct {
	Response struct{ Output, Error string }
}

type geminiMedia struct{ MimeType string }

// sideReply suits the calls that choose a model or a speaker, which would be
// retried until they got JSON.
func (g geminiRequest) sideReply() Reply {
	if g.GenerationConfig.ResponseMimeType == "application/json" {
		return Text(`{"reasoning":"ok","next_speaker":"user","model_choice":"pro","complexity_reasoning":"ok","complexity_score":99}`)
	}
	return Text("ok")
}

func (g geminiRequest) neutral(model string, header http.Header) Request {
	request := Request{
		Model: model,
		Key:   cmp.Or(header.Get("X-Goog-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer ")),
	}
	for _, tool := range g.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	for _, content := range g.Contents {
		request.Messages = append(request.Messages, content.neutral())
	}
	instructions := strings.Join(g.SystemInstruction.neutral().Texts, "\n")
	request.Compaction = len(request.Tools) == 0 && strings.Contains(instructions, geminiSummaryTag)
	return request
}

func (c geminiContent) neutral() Message {
	message := Message{Role: User}
	if c.Role == "model" {
		message.Role = Assistant
	}
	for _, part := range c.Parts {
		switch {
		case part.FunctionResponse != nil:
			result := part.FunctionResponse.Response
			message.ToolResults = append(message.ToolResults, ToolResult{Text: cmp.Or(result.Error, result.Output), Failed: result.Error != ""})
		case part.InlineData != nil:
			message.MediaTypes = append(message.MediaTypes, part.InlineData.MimeType)
		case part.Text != "" && !part.Thought:
			message.Texts = append(message.Texts, part.Text)
		}
	}
	return message
}
