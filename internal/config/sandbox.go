package config

import (
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

// Sandbox says how agents are confined, and what is opened to them beyond the defaults.
type Sandbox struct {
	Mechanism drover.Sandbox
	// Write and Read are absolute paths.
	Write, Read []string
	// Env names withheld variables that agents get all the same.
	Env []string
	// Network has the hosts that may be reached.
	Network hosts.List
}

// Mechanisms lists the values of sandbox.mechanism and of --sandbox.
func Mechanisms() []drover.Sandbox {
	return []drover.Sandbox{drover.SandboxAuto, drover.SandboxNamespaces, drover.SandboxLandlock, drover.SandboxSeatbelt, drover.SandboxNone}
}

func (s *Sandbox) keys() table {
	return table{
		"mechanism": oneOf(&s.Mechanism, Mechanisms()...),
		"write":     listOf(&s.Write, absolutePath),
		"read":      listOf(&s.Read, absolutePath),
		"env":       listOf(&s.Env, anyVariableName),
		"network":   listOf((*[]string)(&s.Network), hostPattern),
	}
}

// listOf reads a list, or one item by itself.
func listOf[T any](into *[]T, item func(*T) value) value {
	return func(e entry) error {
		items := e.list()
		*into = make([]T, len(items))
		for i := range items {
			if err := item(&(*into)[i])(items[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// anyVariableName never shows what it refuses, which may hold the value.
func anyVariableName(into *string) value {
	return func(e entry) error {
		if *into, _ = e.value.(string); !isWord(*into) || strings.ContainsAny(*into, "= $") {
			return e.mustBe(`a list of variables' names without their values, such as ["NPM_TOKEN"]`, false)
		}
		return nil
	}
}

func hostPattern(into *string) value {
	return func(e entry) error {
		written, isText := e.value.(string)
		var ok bool
		if *into, ok = hosts.Parse(written); !ok {
			// A URL may hold a password.
			return e.mustBe(`a list of hosts, such as ["example.com", "*.example.org", "db.example.com:5432"], or ["*"] for all`, isText && !strings.Contains(written, "@"))
		}
		return nil
	}
}
