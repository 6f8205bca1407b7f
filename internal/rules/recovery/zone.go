package recovery

import (
	"strings"
	"time"
)

// zonePattern matches whatever looks like a zone, known or not: to pass over an
// unknown one would read its time in the wrong zone. One group takes part.
const zonePattern = `[(\[] ?([\pL_ ]+/[\pL\d_/+ -]+|(?:utc|gmt)? ?[+-] ?[\d:]+|[a-z. ]+ time|utc|gmt|(?-i:[A-Z][\w+-]*(?: [A-Z]\w*)*)) ?[)\]]` +
	`|\(?((?:utc|gmt) ?[+-]\d+(?::\d+)?|[+-]\d\d(?::?\d\d)?\b)` +
	`|(?:in )?\(?((?-i:[A-Z][A-Za-z]+)/[\w/+-]+|(?:utc|gmt)\b|(?-i:(?:[A-Z][a-z]+ ){1,3}[Tt]ime|Pacific|Mountain|Central|Eastern|[A-Z]{1,4}T|MSK|WIB|Z)\b)`

var zoneOffset = lazyRegexp(`(?i)^(?:utc|gmt)?([+-])(\d\d?)(?::?(\d\d))?$`)

// readZone looks a zone up by its offset, abbreviation or IANA name.
func readZone(name string, now time.Time) (*time.Location, bool) {
	name = strings.TrimSpace(name)
	joined := strings.ReplaceAll(name, " ", "") // A wrapped line may have split it.
	if m := zoneOffset().FindStringSubmatch(joined); m != nil {
		hours, minutes := digits(m[2]), digits(m[3])
		seconds := hours*3600 + minutes*60
		if m[1] == "-" {
			seconds = -seconds
		}
		return time.FixedZone(joined, seconds), hours <= 14 && minutes < 60
	}
	if zone, ok := readZoneWord(joined, now); ok {
		return zone, true
	}
	for _, spelling := range []string{joined, strings.ReplaceAll(name, " ", "_")} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, true
		}
	}
	return nil, false
}

// readZoneWord knows the abbreviations that mean one thing. Those that mean
// several, such as CST, IST and BST, count only if the local zone uses them.
func readZoneWord(name string, now time.Time) (*time.Location, bool) {
	for _, season := range []time.Time{now, now.AddDate(0, 4, 0), now.AddDate(0, 8, 0)} {
		if abbreviation, seconds := season.Zone(); abbreviation == name {
			return time.FixedZone(name, seconds), true
		}
	}
	word := strings.TrimSuffix(strings.ToLower(name), "time")
	word = strings.NewReplacer("standard", "", "daylight", "").Replace(word)
	if word == "local" || word == "yourlocal" {
		return now.Location(), true
	}
	if hours, ok := map[string]int{
		"utc": 0, "gmt": 0, "z": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3,
		"sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
		"brt": -3, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
	}[word]; ok {
		return time.FixedZone(name, hours*3600), true
	}
	if region, ok := map[string]string{
		"pt": "America/Los_Angeles", "pacific": "America/Los_Angeles",
		"mt": "America/Denver", "mountain": "America/Denver",
		"ct": "America/Chicago", "central": "America/Chicago",
		"et": "America/New_York", "eastern": "America/New_York",
	}[word]; ok {
		zone, err := time.LoadLocation(region)
		return zone, err == nil
	}
	return nil, false
}
