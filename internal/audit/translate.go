package audit

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	productName  = "drover"
	maxRuleBytes = 256
)

// Keeps reports whether an event goes on the trail.
func Keeps(event drover.Event) bool {
	switch event.Type {
	case drover.EventTask: // Only a new pull request, a new subtask and a change of its target branch have a rule.
		return event.Rule != ""
	case drover.EventAdmission, drover.EventHandover, drover.EventDispatch,
		drover.EventDecision, drover.EventToolResult, drover.EventApproval,
		drover.EventWaiting, drover.EventOutcome, drover.EventPaused, drover.EventResumed, drover.EventClosed,
		drover.EventRefused, drover.EventToken, drover.EventPruned, drover.EventHost:
		return true
	default:
		return false
	}
}

// translate copies only what it names, so a new field of the journal stays off
// the trail until someone has asked whether it can hold a secret.
func translate(event drover.Event) record {
	if approval := event.Approval; approval != nil {
		event.Tool = cmp.Or(event.Tool, &approval.Tool)
		event.Actor, event.Rule = cmp.Or(event.Actor, approval.By), cmp.Or(event.Rule, approval.Rule)
	}
	event.Rule = text.Head(event.Rule, maxRuleBytes)
	r := record{
		Time: event.Time.UnixMilli(),
		Metadata: metadata{
			Version: ocsfVersion, Product: product{Name: productName, VendorName: productName},
			EventCode: event.Type, CorrelationUID: event.Message, OriginalEventUID: event.Cursor,
		},
		Unmapped: detailsOf(event),
	}
	if id := event.StopReasonID; id != nil {
		r.StopReasonID, r.StopReason = id, cmp.Or(event.StopReason, id.Caption())
	}
	if event.Type == drover.EventRefused {
		r.describeRefusal(event)
	} else {
		r.describeActivity(event)
	}
	return r
}

func (r *record) describeRefusal(event drover.Event) {
	r.setType(authentication, activityLogon)
	r.setStatus(statusFailure, severityMedium)
	r.setControl(controlBlocked, event.Rule)
	r.User, r.Service = entity{Name: cmp.Or(string(event.Actor), "unknown")}, entity{Name: productName}
	if refusal := event.Refusal; refusal != nil {
		r.StatusCode = strconv.Itoa(refusal.Status)
		if ip, err := netip.ParseAddr(refusal.Peer); err == nil {
			r.SrcEndpoint.IP = ip.WithZone("").String()
		}
	}
}

func (r *record) describeActivity(event drover.Event) {
	r.setType(apiActivity, activityOf(event))
	r.API, r.SrcEndpoint = api{string(event.Type)}, endpoint{SvcName: productName}
	r.Actor, r.Resources = actorOf(event), resourcesOf(event)

	result := resultOf(event)
	r.setStatus(result.status, result.severity)
	r.StatusCode, r.StatusDetail = result.word, causeOf(event)
	if result.control != (control{}) {
		r.setControl(result.control, event.Rule)
	}
	if r.StopReasonID != nil && *r.StopReasonID == drover.StopOther {
		r.StatusDetail = cmp.Or(r.StatusDetail, result.word)
	}
}

func activityOf(event drover.Event) term {
	switch event.Type {
	case drover.EventAdmission:
		return activityCreate
	case drover.EventDecision, drover.EventToolResult:
		return other("Tool Call")
	case drover.EventApproval:
		return other("Approval")
	case drover.EventTask:
		if event.Rule == "delegated" {
			return other("Delegation")
		}
		return other("Landing")
	case drover.EventHost:
		return other("Host")
	case drover.EventToken:
		if event.Rule == "revoked" {
			return activityDelete
		}
		return activityCreate
	case drover.EventPruned:
		return activityDelete
	default:
		return activityUpdate
	}
}

func actorOf(event drover.Event) actor {
	switch {
	case event.Actor != "":
		return actor{User: entity{Name: string(event.Actor)}}
	case event.Type == drover.EventDecision, event.Type == drover.EventToolResult:
		return actor{User: entity{Name: "agent:" + event.Session}}
	}
	return actor{AppName: productName}
}

func resourcesOf(event drover.Event) []entity {
	var resources []entity
	add := func(kind, name, uid string) {
		if name != "" || uid != "" {
			resources = append(resources, entity{Type: kind, Name: name, UID: uid})
		}
	}
	add("session", event.Session, "")
	add("message", "", string(event.Message))
	if event.Tool != nil {
		add("tool_call", identifier(event.Tool.Name), identifier(event.Tool.ID))
	}
	if event.Approval != nil {
		add("approval", "", string(event.Approval.ID))
	}
	if task := event.Task; task != nil {
		add("branch", task.Onto, "")
		add("commit", "", task.Landed)
		add("parent", task.Parent, "")
		for _, name := range task.Subtasks {
			add("subtask", name, "")
		}
	}
	if event.Pruned != nil {
		add("session", event.Pruned.Session, "")
	}
	if event.Type == drover.EventPruned {
		add("review", "", string(event.Review))
	}
	if event.Type == drover.EventHost {
		add("host", event.Text, event.Text)
	}
	if event.Type == drover.EventToken {
		id, holder, _ := strings.Cut(event.Text, " ")
		add("token", holder, id)
	}
	return resources
}

func causeOf(event drover.Event) string {
	switch {
	case event.Rejection != nil:
		return cmp.Or(string(event.Rejection.Kind), string(event.Rejection.Category))
	case event.Failure != nil:
		return string(event.Failure.Class)
	}
	return string(event.AdmissionReason)
}
