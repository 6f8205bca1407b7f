package placement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// HostLabel is the label that every host has, with its name.
const HostLabel = "host"

const (
	// maxWord leaves room for a host's name in the name of a PostgreSQL connection.
	maxWord   = 48
	maxLabels = 32
	wordRule  = "use up to 48 letters, digits and . _ -, starting with a letter or digit"
)

// Named returns a copy of some labels with a host's name among them.
func Named(labels drover.Labels, host string) drover.Labels {
	named := drover.Labels{}
	maps.Copy(named, labels)
	named[HostLabel] = host
	return named
}

// Matches reports whether a host has every label that is wanted.
func Matches(has, wanted drover.Labels) bool {
	for key, value := range wanted {
		if has[key] != value {
			return false
		}
	}
	return true
}

// Words gives, for example, "gpu=yes, os=linux".
func Words(labels drover.Labels) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ", ")
}

// ParseLabels reads each as KEY=VALUE.
func ParseLabels(pairs []string) (drover.Labels, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	labels := drover.Labels{}
	for _, pair := range pairs {
		key, value, isPair := strings.Cut(pair, "=")
		if !isPair {
			return nil, fmt.Errorf("the label %.60q has no value; write it like os=linux", pair)
		}
		if earlier, given := labels[key]; given && earlier != value {
			return nil, fmt.Errorf("the label %.60q is given two values, and a host has only one; choose", key)
		}
		labels[key] = value
	}
	return labels, CheckLabels(labels)
}

// CheckLabels refuses those that no host could have.
func CheckLabels(labels drover.Labels) error {
	if len(labels) > maxLabels {
		return fmt.Errorf("there are %d labels; use at most %d", len(labels), maxLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !isWord(key) || !isWord(labels[key]) {
			return fmt.Errorf("the label %.110q is not valid; on each side of the = %s", key+"="+labels[key], wordRule)
		}
	}
	return nil
}

// CheckOwnLabels is CheckLabels for those that a host gives itself.
func CheckOwnLabels(labels drover.Labels) error {
	if _, named := labels[HostLabel]; named {
		return errors.New("the label host is always the host's name; leave it out")
	}
	return CheckLabels(labels)
}

// CheckName refuses what cannot be a host's name.
func CheckName(name string) error {
	if !isWord(name) {
		return fmt.Errorf("the host name %.60q is not valid; %s", name, wordRule)
	}
	return nil
}

func isWord(s string) bool {
	const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return s != "" && len(s) <= maxWord && strings.Contains(alphanumerics, s[:1]) && strings.Trim(s, alphanumerics+"._-") == ""
}
