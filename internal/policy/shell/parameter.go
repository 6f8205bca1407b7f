package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isPlain reports whether an expansion is a variable, with at most an operator such as :-.
func isPlain(p *syntax.ParamExp) bool {
	return p.Param != nil && !p.Excl && !p.Length && p.Slice == nil && p.Repl == nil && p.Names == 0
}

// isList reports whether an expansion is $@ or ${array[@]}.
func isList(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	return isPlain(p) && p.Exp == nil && (p.Param.Value == positional || index != nil && index.Lit() == "@")
}

func (r *reader) parameter(p *syntax.ParamExp, s *state) string {
	if isList(p) {
		b, _ := r.lookup(p.Param.Value, s)
		return strings.Join(b.values, " ")
	}
	if !isPlain(p) || p.Index != nil {
		if r.substitutions(p, s); p.Param == nil {
			return Unknown
		}
		b, _ := r.lookup(p.Param.Value, s)
		return vague(b.values...)
	}
	value, set := r.scalar(p.Param.Value, s)
	if p.Exp == nil {
		return value
	}
	operand := r.text(p.Exp.Word, s)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if set && value != "" {
			return value
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			r.set(s, p.Param.Value, false, operand)
		}
		return operand
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if Known(operand) && !strings.Contains(operand, "[") && r.spend(len(value)*len(value)*len(operand)/bytesPerNode) {
			return trim(value, operand, p.Exp.Op)
		}
	default:
	}
	return Unknown
}

func (r *reader) scalar(name string, s *state) (value string, set bool) {
	n, err := strconv.Atoi(name)
	if err == nil || name == "*" {
		name = positional
	}
	b, set := r.lookup(name, s)
	switch {
	case err != nil && name == positional:
		return strings.Join(b.values, " "), set
	case err != nil && len(b.values) > 0:
		return b.values[0], set
	case n > 0 && n <= len(b.values):
		return b.values[n-1], set
	}
	return Unknown, slices.Contains(b.values, Unknown) && set
}

// trim carries out ${value%pattern} and its like.
func trim(value, pattern string, op syntax.ParExpOperator) string {
	suffix := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	for i := range len(value) + 1 {
		if op == syntax.RemSmallSuffix || op == syntax.RemLargePrefix {
			i = len(value) - i
		}
		if suffix && Match(pattern, value[i:]) {
			return value[:i]
		} else if !suffix && Match(pattern, value[:i]) {
			return value[i:]
		}
	}
	return value
}
