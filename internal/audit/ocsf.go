package audit

import "github.com/drover-sh/drover"

// ocsfVersion is the release of the schema that events follow.
const ocsfVersion = "1.8.0"

// A term is one value of an OCSF enum, which events carry as a pair of fields.
type term struct {
	id      int
	caption string
}

type class struct{ category, class term }

var (
	apiActivity    = class{term{6, "Application Activity"}, term{6003, "API Activity"}}
	authentication = class{term{3, "Identity & Access Management"}, term{3002, "Authentication"}}

	activityCreate = term{1, "Create"}
	activityUpdate = term{3, "Update"}
	activityDelete = term{4, "Delete"}
	activityLogon  = term{1, "Logon"}

	statusUnknown = term{0, "Unknown"}
	statusSuccess = term{1, "Success"}
	statusFailure = term{2, "Failure"}

	severityInformational = term{1, "Informational"}
	severityLow           = term{2, "Low"}
	severityMedium        = term{3, "Medium"}
)

// other is the value that every enum has for what it does not list.
func other(caption string) term { return term{99, caption} }

// A control is what a guard did, in the words of the Security Control profile.
type control struct{ action, disposition term }

var (
	controlAllowed  = control{term{1, "Allowed"}, term{1, "Allowed"}}
	controlApproved = control{term{1, "Allowed"}, term{8, "Approved"}}
	controlBlocked  = control{term{2, "Denied"}, term{2, "Blocked"}}
	controlRejected = control{term{2, "Denied"}, term{25, "Rejected"}}
	controlDelayed  = control{term{99, "Ask"}, term{14, "Delayed"}}
)

// A record is an OCSF event.
type record struct {
	Time         int64  `json:"time"`
	CategoryUID  int    `json:"category_uid"`
	CategoryName string `json:"category_name"`
	ClassUID     int    `json:"class_uid"`
	ClassName    string `json:"class_name"`
	ActivityID   int    `json:"activity_id"`
	ActivityName string `json:"activity_name"`
	TypeUID      int    `json:"type_uid"`
	TypeName     string `json:"type_name"`
	SeverityID   int    `json:"severity_id"`
	Severity     string `json:"severity"`
	StatusID     int    `json:"status_id"`
	Status       string `json:"status"`
	StatusCode   string `json:"status_code,omitempty"`
	StatusDetail string `json:"status_detail,omitempty"`

	// These two are drover's extension.
	StopReasonID *drover.StopReason `json:"stop_reason_id,omitempty"`
	StopReason   string             `json:"stop_reason,omitempty"`

	ActionID      int    `json:"action_id,omitempty"`
	Action        string `json:"action,omitempty"`
	DispositionID int    `json:"disposition_id,omitempty"`
	Disposition   string `json:"disposition,omitempty"`
	Policy        entity `json:"policy,omitzero"`

	Actor       actor    `json:"actor,omitzero"`
	API         api      `json:"api,omitzero"`
	Resources   []entity `json:"resources,omitempty"`
	User        entity   `json:"user,omitzero"`
	Service     entity   `json:"service,omitzero"`
	SrcEndpoint endpoint `json:"src_endpoint,omitzero"`
	Metadata    metadata `json:"metadata"`
	Unmapped    details  `json:"unmapped"`
}

// An entity stands for any of the objects that need a name or a uid.
type entity struct {
	Type string `json:"type,omitempty"`
	Name string `json:"name,omitempty"`
	UID  string `json:"uid,omitempty"`
}

type actor struct {
	User    entity `json:"user,omitzero"`
	AppName string `json:"app_name,omitempty"`
}

type api struct {
	Operation string `json:"operation"`
}

type endpoint struct {
	IP      string `json:"ip,omitempty"`
	SvcName string `json:"svc_name,omitempty"`
}

type metadata struct {
	Version          string           `json:"version"`
	Product          product          `json:"product"`
	Profiles         []string         `json:"profiles,omitempty"`
	EventCode        drover.EventType `json:"event_code"`
	Sequence         int64            `json:"sequence"`
	CorrelationUID   drover.MessageID `json:"correlation_uid,omitempty"`
	OriginalEventUID drover.Cursor    `json:"original_event_uid,omitempty"`
}

type product struct {
	Name       string `json:"name"`
	VendorName string `json:"vendor_name"`
}

func (r *record) setType(c class, activity term) {
	r.CategoryUID, r.CategoryName = c.category.id, c.category.caption
	r.ClassUID, r.ClassName = c.class.id, c.class.caption
	r.ActivityID, r.ActivityName = activity.id, activity.caption
	if activity == other(activity.caption) {
		activity.caption = "Other"
	}
	r.TypeUID, r.TypeName = c.class.id*100+activity.id, c.class.caption+": "+activity.caption
}

func (r *record) setStatus(status, severity term) {
	r.StatusID, r.Status = status.id, status.caption
	r.SeverityID, r.Severity = severity.id, severity.caption
}

func (r *record) setControl(c control, rule string) {
	r.ActionID, r.Action = c.action.id, c.action.caption
	r.DispositionID, r.Disposition = c.disposition.id, c.disposition.caption
	r.Policy = entity{Name: rule}
	r.Metadata.Profiles = []string{"security_control"}
}
