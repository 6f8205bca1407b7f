package audit_test

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// A shape is what OCSF 1.8.0 says of a class or an object, for the attributes
// that drover uses. Required and OneOf are complete.
type shape struct {
	Types           map[string]string
	Required, OneOf []string
	Enums           map[string]enum
}

// An enum's caption goes in its sibling. With 99, the sibling is free text.
type enum struct {
	Sibling  string
	Captions map[float64]string
}

func types(list string) map[string]string {
	byName := map[string]string{}
	for pair := range strings.FieldsSeq(list) {
		name, kind, _ := strings.Cut(pair, ":")
		byName[name] = kind
	}
	return byName
}

func eventShape(attributes, required string, enums map[string]enum, oneOf ...string) shape {
	maps.Copy(enums, map[string]enum{
		"severity_id":    {"severity", map[float64]string{1: "Informational", 2: "Low", 3: "Medium"}},
		"status_id":      {"status", map[float64]string{0: "Unknown", 1: "Success", 2: "Failure", 99: "Other"}},
		"action_id":      {"action", map[float64]string{1: "Allowed", 2: "Denied", 99: "Other"}},
		"disposition_id": {"disposition", map[float64]string{1: "Allowed", 2: "Blocked", 8: "Approved", 14: "Delayed", 25: "Rejected"}},
	})
	return shape{
		Types: types(attributes + ` time:timestamp_t category_uid:integer_t category_name:string_t class_uid:integer_t
			class_name:string_t activity_id:integer_t activity_name:string_t type_uid:long_t type_name:string_t
			severity_id:integer_t severity:string_t status_id:integer_t status:string_t status_code:string_t
			status_detail:string_t action_id:integer_t action:string_t disposition_id:integer_t disposition:string_t
			policy:policy src_endpoint:network_endpoint metadata:metadata unmapped:object`),
		Required: strings.Fields(required + " activity_id category_uid class_uid metadata severity_id time type_uid"),
		OneOf:    oneOf, Enums: enums,
	}
}

var schema = map[string]shape{
	"api_activity": eventShape("actor:actor api:api resources:[]resource_details", "actor api src_endpoint", map[string]enum{
		"category_uid": {"category_name", map[float64]string{6: "Application Activity"}},
		"class_uid":    {"class_name", map[float64]string{6003: "API Activity"}},
		"activity_id":  {"activity_name", map[float64]string{1: "Create", 3: "Update", 4: "Delete", 99: "Other"}},
	}),
	"authentication": eventShape("user:user service:service", "user", map[string]enum{
		"category_uid": {"category_name", map[float64]string{3: "Identity & Access Management"}},
		"class_uid":    {"class_name", map[float64]string{3002: "Authentication"}},
		"activity_id":  {"activity_name", map[float64]string{1: "Logon"}},
	}, "service", "dst_endpoint"),
	"metadata": {
		Types: types(`version:string_t product:product profiles:[]string_t event_code:string_t sequence:integer_t
			correlation_uid:string_t original_event_uid:string_t`),
		Required: []string{"product", "version"},
	},
	"actor":   {Types: types("user:user app_name:string_t"), OneOf: strings.Fields("process user invoked_by session app_name app_uid")},
	"api":     {Types: types("operation:string_t"), Required: []string{"operation"}},
	"policy":  {Types: types("name:string_t"), OneOf: []string{"name", "type", "uid"}},
	"product": {Types: types("name:string_t vendor_name:string_t"), OneOf: []string{"name", "uid"}},
	"service": {Types: types("name:string_t"), OneOf: []string{"name", "uid"}},
	"user":    {Types: types("name:username_t"), OneOf: []string{"account", "name", "uid"}},
	"network_endpoint": {
		Types: types("ip:ip_t svc_name:string_t"),
		OneOf: strings.Fields("ip uid name hostname svc_name instance_uid interface_uid interface_name domain"),
	},
	"resource_details": {Types: types("type:string_t name:string_t uid:resource_uid_t"), OneOf: []string{"name", "uid"}},
}

func TestEveryKindOfEventIsOCSF(t *testing.T) {
	for _, line := range slices.Concat(newTrail("s", journal("s")).lines, newTrail("", journal("")).lines) {
		if faults := eventFaults(parse(line)); len(faults) > 0 {
			t.Errorf("%q in\n%s", faults, line)
		}
	}
}

func TestTheSchemaCheckFindsFaults(t *testing.T) {
	line := newTrail("s", journal("s")).lines[0]
	for name, value := range (object{
		"api": object{}, "actor": object{}, "time": "noon", "severity_id": 7.0, "status": "Fine", "type_uid": 600302.0, "extra": 1.0,
		"policy": object{"name": "no profile"},
	}) {
		event := parse(line)
		if event[name] = value; len(eventFaults(event)) == 0 {
			t.Errorf("%s = %v passes", name, value)
		}
	}
}

func eventFaults(event object) []string {
	delete(event, "stop_reason_id") // The extension.
	delete(event, "stop_reason")
	class := map[any]string{6003.0: "api_activity", 3002.0: "authentication"}[event["class_uid"]]
	faults := valueFaults("event", class, event)
	activity := event["activity_id"].(float64)
	if event["type_uid"] != event["class_uid"].(float64)*100+activity ||
		event["type_name"] != fmt.Sprint(event["class_name"], ": ", schema[class].Enums["activity_id"].Captions[activity]) {
		faults = append(faults, "the type is not that of the class and the activity")
	}
	profiles, _ := event["metadata"].(object)["profiles"].([]any)
	for _, name := range []string{"action_id", "disposition_id", "policy"} {
		if event[name] != nil && !slices.Contains(profiles, "security_control") {
			faults = append(faults, name+" needs its profile")
		}
	}
	return faults
}

func valueFaults(path, kind string, value any) (faults []string) {
	fits := false
	switch value := value.(type) {
	case string:
		_, err := netip.ParseAddr(value)
		fits = kind == "ip_t" && err == nil && len(value) <= 40 || slices.Contains([]string{"string_t", "username_t", "resource_uid_t"}, kind)
	case float64:
		fits = value == math.Trunc(value) && (kind == "long_t" || kind == "timestamp_t" || kind == "integer_t" && value <= math.MaxInt32)
	case []any:
		kind, fits = strings.CutPrefix(kind, "[]")
		for _, element := range value {
			faults = append(faults, valueFaults(path, kind, element)...)
		}
	case object:
		if s, known := schema[kind]; known {
			return s.faults(path, value)
		}
		fits = kind == "object"
	}
	if !fits {
		faults = append(faults, fmt.Sprintf("%s is not of type %q", path, kind))
	}
	return faults
}

func (s shape) faults(path string, value object) (faults []string) {
	has := func(name string) bool { return value[name] != nil && value[name] != "" }
	for _, name := range s.Required {
		if !has(name) {
			faults = append(faults, path+" lacks "+name)
		}
	}
	if len(s.OneOf) > 0 && !slices.ContainsFunc(s.OneOf, has) {
		faults = append(faults, fmt.Sprint(path, " lacks one of ", s.OneOf))
	}
	for name, member := range value {
		faults = append(faults, valueFaults(path+"."+name, s.Types[name], member)...)
		if e, isEnum := s.Enums[name]; isEnum {
			id, _ := member.(float64)
			if caption, known := e.Captions[id]; !known || !has(e.Sibling) || id != 99 && value[e.Sibling] != caption {
				faults = append(faults, fmt.Sprintf("%s.%s is %v, %v", path, name, id, value[e.Sibling]))
			}
		}
	}
	return faults
}
