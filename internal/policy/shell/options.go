package shell

import (
	"slices"
	"strings"
)

// Options are arguments as most programs read them.
type Options struct {
	// Flags has one item for each letter of a cluster such as -rf.
	Flags    []Flag
	Operands []string
}

// A Flag is an option with its dashes, and its value if it takes one.
type Flag struct{ Name, Value string }

// Parse reads flags wherever they are, up to "--". Those in valued, a list with
// spaces between, take a value.
func Parse(args []string, valued string) Options {
	var o Options
	for len(args) > 0 {
		rest, ended := o.readFlags(args, valued)
		if ended || len(rest) == 0 {
			o.Operands = append(o.Operands, rest...)
			break
		}
		o.Operands, args = append(o.Operands, rest[0]), rest[1:]
	}
	return o
}

// Leading is [Parse] for a program whose flags end at its first operand.
func Leading(args []string, valued string) Options {
	var o Options
	o.Operands, _ = o.readFlags(args, valued)
	return o
}

// maxCluster keeps a long text that starts with a dash from becoming as many flags.
const maxCluster = 32

func (o *Options) readFlags(args []string, valued string) (rest []string, ended bool) {
	for len(args) > 0 && IsFlag(args[0]) {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			return args, true
		}
		var flag Flag
		attached := false
		if arg[1] == '-' {
			flag.Name, flag.Value, attached = strings.Cut(arg, "=")
		} else {
			i := 1
			for flag.Name = arg[:2]; i+1 < min(len(arg), maxCluster) && !Among(flag.Name, valued); i++ {
				o.Flags = append(o.Flags, flag)
				flag.Name = "-" + arg[i+1:i+2]
			}
			flag.Value, attached = arg[i+1:], i+1 < len(arg)
		}
		if !attached && len(args) > 0 && Among(flag.Name, valued) {
			flag.Value, args = args[0], args[1:]
		}
		o.Flags = append(o.Flags, flag)
	}
	return args, false
}

// IsFlag reports whether an argument looks like a flag.
func IsFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// Is reports whether the flag is one of names, or a long one of them cut short.
func (f Flag) Is(names ...string) bool {
	for _, name := range names {
		if f.Name == name || len(f.Name) > 2 && strings.HasPrefix(name, f.Name) {
			return true
		}
	}
	return false
}

// Has reports whether any flag [Flag.Is] one of names.
func (o Options) Has(names ...string) bool {
	return slices.ContainsFunc(o.Flags, func(flag Flag) bool { return flag.Is(names...) })
}

// Value returns that of the last flag that is one of names.
func (o Options) Value(names ...string) (value string) {
	for _, flag := range o.Flags {
		if flag.Is(names...) {
			value = flag.Value
		}
	}
	return value
}

// Among reports whether word is in a list that has one space between its items.
func Among(word, list string) bool {
	for list != "" {
		var item string
		if item, list, _ = strings.Cut(list, " "); item == word {
			return true
		}
	}
	return false
}
