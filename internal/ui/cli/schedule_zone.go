package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// localZoneName names this command's zone, which package time does not. A
// schedule needs the name, since the daemon's zone may be another.
func localZoneName() (string, error) {
	setting, set := os.LookupEnv("TZ")
	setting = strings.TrimPrefix(setting, ":")
	if set && !filepath.IsAbs(setting) {
		return cmp.Or(setting, "UTC"), nil
	}
	path := cmp.Or(setting, "/etc/localtime")
	target, _ := os.Readlink(path)
	resolved, _ := filepath.EvalSymlinks(path)
	noted, _ := os.ReadFile("/etc/timezone")
	for _, name := range []string{path, target, resolved, strings.TrimSpace(string(noted)), "UTC"} {
		if _, inDatabase, found := strings.Cut(name, "/zoneinfo/"); found {
			name = inDatabase
		}
		if name != "" && isLocalZone(name) {
			return name, nil
		}
	}
	return "", usageError("this machine's time zone has no name; give one with --tz, such as Europe/Berlin")
}

// isLocalZone reports whether a zone agrees with the local one in each month to come.
func isLocalZone(name string) bool {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return false
	}
	for month := range 12 {
		then := time.Now().AddDate(0, month, 0)
		if then.Format(time.DateTime) != then.In(zone).Format(time.DateTime) {
			return false
		}
	}
	return true
}
