package claude

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A reading bounds the CLI's running totals, which count a model call once its
// response has ended.
type reading struct{ least, most tally }

// totals is the answer to either request for them.
type totals struct {
	Session struct {
		Models spendByModel `json:"model_usage"`
	}
	// HasPlan means that get_usage also asked the provider about the plan.
	HasPlan bool `json:"rate_limits_available"`
	// Text is get_session_cost's answer: a report for people, with rounded figures.
	Text string
}

func (t totals) reading() (reading, bool) {
	if t.Session.Models != nil {
		exact := t.Session.Models.tally()
		return reading{exact, exact}, true
	}
	cost := costLine().FindStringSubmatch(t.Text)
	if cost == nil {
		return reading{}, false
	}
	var r reading
	r.least.microUSD, r.most.microUSD = unround(cost[1], 1e6)
	for _, figure := range tokenFigure().FindAllStringSubmatch(t.Text, -1) {
		least, most := unround(figure[1], scales[figure[2]])
		if figure[3] == "output" {
			r.least.output, r.most.output = r.least.output+least, r.most.output+most
		} else {
			r.least.input, r.most.input = r.least.input+least, r.most.input+most
		}
	}
	return r, true
}

var (
	costLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+ cost: +\$(\d+\.\d+)`) })

	tokenFigure = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(` (\d+(?:\.\d+)?)([kmb]?) (input,|output\b|cache read,|cache write\b)`)
	})
)

// scales has the factor that each suffix of a figure stands for.
var scales = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}

// unround returns the range of whole numbers that figure times scale may stand for.
func unround(figure string, scale float64) (least, most int64) {
	value, _ := strconv.ParseFloat(figure, 64) // Too many digits give +Inf, which is bounded.
	_, decimals, _ := strings.Cut(figure, ".")
	slack := math.Floor(scale / math.Pow10(len(decimals)) / 2)
	return bounded(value*scale - slack), bounded(value*scale + slack)
}
