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

// A record is an OCSF event, with drover's extension for stop reasons. Its fields,
// and those of its parts, are in the order of their keys: see [record.canonical].
type record struct {
	Action        string             `json:"action,omitempty"`
	ActionID      int                `json:"action_id,omitempty"`
	ActivityID    int                `json:"activity_id"`
	ActivityName  string             `json:"activity_name"`
	Actor         actor              `json:"actor,omitzero"`
	API           api                `json:"api,omitzero"`
	CategoryName  string             `json:"category_name"`
	CategoryUID   int                `json:"category_uid"`
	ClassName     string             `json:"class_name"`
	ClassUID      int                `json:"class_uid"`
	Disposition   string             `json:"disposition,omitempty"`
	DispositionID int                `json:"disposition_id,omitempty"`
	Metadata      metadata           `json:"metadata"`
	Policy        entity             `json:"policy,omitzero"`
	Resources     []entity           `json:"resources,omitempty"`
	Service       entity             `json:"service,omitzero"`
	Severity      string             `json:"severity"`
	SeverityID    int                `json:"severity_id"`
	SrcEndpoint   endpoint           `json:"src_endpoint,omitzero"`
	Status        string             `json:"status"`
	StatusCode    string             `json:"status_code,omitempty"`
	StatusDetail  string             `json:"status_detail,omitempty"`
	StatusID      int                `json:"status_id"`
	StopReason    string             `json:"stop_reason,omitempty"`
	StopReasonID  *drover.StopReason `json:"stop_reason_id,omitempty"`
	Time          int64              `json:"time"`
	TypeName      string             `json:"type_name"`
	TypeUID       int                `json:"type_uid"`
	Unmapped      details            `json:"unmapped"`
	User          entity             `json:"user,omitzero"`
}

// An entity stands for any of the objects that need a name or a uid.
type entity struct {
	Name string `json:"name,omitempty"`
	Type string `json:"type,omitempty"`
	UID  string `json:"uid,omitempty"`
}

type actor struct {
	AppName string `json:"app_name,omitempty"`
	User    entity `json:"user,omitzero"`
}

type api struct {
	Operation string `json:"operation"`
}

type endpoint struct {
	IP      string `json:"ip,omitempty"`
	SvcName string `json:"svc_name,omitempty"`
}

type metadata struct {
	CorrelationUID   drover.MessageID `json:"correlation_uid,omitempty"`
	EventCode        drover.EventType `json:"event_code"`
	OriginalEventUID drover.Cursor    `json:"original_event_uid,omitempty"`
	Product          product          `json:"product"`
	Profiles         []string         `json:"profiles,omitempty"`
	Sequence         int64            `json:"sequence"`
	Version          string           `json:"version"`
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
