package discordapi

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	closeUnknownOpcode    = 4001
	closeBadToken         = 4004
	closeDisallowedIntent = 4014

	intentGuildMessages  = 1 << 9
	intentMessageContent = 1 << 15

	heartbeatMillis = 41250
)

type payload struct {
	Op       int     `json:"op"`
	Data     any     `json:"d"`
	Sequence *int    `json:"s"`
	Type     *string `json:"t"`
}

// A session keeps its events, so that a resume can replay them.
type session struct {
	id     string
	events []payload
	conn   *websocket.Conn
}

func (s *session) dispatch(event string, data object) {
	p := payload{opDispatch, data, new(len(s.events) + 1), &event}
	s.events = append(s.events, p)
	if s.conn != nil {
		_ = s.conn.WriteJSON(p) // Its reader finds out.
	}
}

func (s *Server) broadcast(event string, data object) {
	for _, session := range s.sessions {
		session.dispatch(event, data)
	}
}

func (s *Server) gatewayURL() string {
	return "ws" + strings.TrimPrefix(s.http.URL, "http") + "/gateway"
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	if query := r.URL.Query(); query.Get("v") != "9" || query.Get("encoding") != "json" {
		s.t.Errorf("discordapi: the gateway was asked for %s", r.URL)
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer s.update(func() { s.hangUp(conn) })
	for err = conn.WriteJSON(payload{Op: opHello, Data: object{"heartbeat_interval": heartbeatMillis}}); err == nil; {
		var p struct {
			Op   int
			Data json.RawMessage `json:"d"`
		}
		if err = conn.ReadJSON(&p); err == nil {
			s.update(func() { s.receive(conn, p.Op, p.Data) })
		}
	}
	// A client that closes normally gives up its session.
	if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
		s.update(func() {
			if s.live != nil && s.live.conn == conn {
				delete(s.sessions, s.live.id)
			}
		})
	}
}

func (s *Server) receive(conn *websocket.Conn, op int, data json.RawMessage) {
	var login struct {
		Token   string
		Intents int
		Session string `json:"session_id"`
		Seq     int
	}
	_ = json.Unmarshal(data, &login) // A heartbeat has only a number.
	old := s.sessions[login.Session]
	switch {
	case s.away:
		s.hangUp(conn)
	case op == opHeartbeat:
		s.stats.Heartbeats++
		_ = conn.WriteJSON(payload{Op: opHeartbeatAck})
	case op != opIdentify && op != opResume:
		s.refuse(conn, closeUnknownOpcode, "Unknown opcode.")
	case strings.TrimPrefix(login.Token, "Bot ") != Token:
		s.refuse(conn, closeBadToken, "Authentication failed.")
	case op == opIdentify && s.barred && login.Intents&intentMessageContent != 0:
		s.refuse(conn, closeDisallowedIntent, "Disallowed intent(s).")
	case op == opIdentify:
		if needed := intentGuildMessages | intentMessageContent; login.Intents&needed != needed {
			s.t.Errorf("discordapi: with intents %b the bot would read nothing", login.Intents)
		}
		s.stats.Logins++
		s.live = &session{id: s.newID(), conn: conn}
		s.sessions = map[string]*session{s.live.id: s.live}
		s.live.dispatch("READY", object{
			"v": 9, "user": Bot.object(), "session_id": s.live.id, "resume_gateway_url": s.gatewayURL(),
			"guilds": []object{{"id": guildID, "unavailable": true}}, "application": object{"id": Bot, "flags": 0},
		})
	case old == nil || login.Seq > len(old.events):
		s.invalidate(conn)
	default:
		s.stats.Resumes++
		s.live, old.conn = old, conn
		for _, missed := range old.events[login.Seq:] {
			_ = conn.WriteJSON(missed)
		}
		old.dispatch("RESUMED", object{})
	}
}

// invalidate hangs up too, since a client is meant to log in on a new connection.
func (s *Server) invalidate(conn *websocket.Conn) {
	_ = conn.WriteJSON(payload{Op: opInvalidSession, Data: false})
	s.hangUp(conn)
}

func (s *Server) refuse(conn *websocket.Conn, code int, reason string) {
	_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason))
	s.hangUp(conn)
}

func (s *Server) hangUp(conn *websocket.Conn) {
	conn.Close()
	if s.live != nil && s.live.conn == conn {
		s.live.conn, s.live = nil, nil
	}
}
