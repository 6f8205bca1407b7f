package answer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
)

type reviewJSON struct {
	Verdict  string `json:"verdict"`
	Findings list[struct {
		Severity       string  `json:"severity"`
		Summary        string  `json:"summary"`
		File           string  `json:"file"`
		Line           numeral `json:"line"`
		Recommendation string  `json:"recommendation"`
	}] `json:"findings"`
}

// signOfFindings matches a finding that is written as prose, or under a key of its own.
var signOfFindings = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)findings_present|severity\W{0,4}[:=]\W{0,6}(critical|high|question|medium|low|nit)\b`)
})

// Review reads a reviewer's answer, and leaves each Source empty. It returns
// neither reports nor an error only for a clean verdict that nothing contradicts.
func Review(text string) ([]drover.Report, error) {
	text = withoutEcho(text)
	reports, err := read(text, reviewShape(), reviewJSON.reports)
	if err == nil && len(reports) == 0 && signOfFindings().MatchString(text) {
		return nil, errors.New("the verdict is clean, but the reply also reports findings")
	}
	return reports, err
}

func (r reviewJSON) reports() ([]drover.Report, error) {
	verdict, err := oneOf("verdict", r.Verdict, drover.VerdictClean, drover.VerdictFindingsPresent)
	switch {
	case err != nil:
		return nil, err
	case verdict == drover.VerdictClean && len(r.Findings) > 0:
		return nil, errors.New("the verdict is clean, but there are findings")
	case verdict == drover.VerdictFindingsPresent && len(r.Findings) == 0:
		return nil, errors.New("the verdict is findings_present, but there are no findings")
	}

	var reports []drover.Report
	for i, finding := range r.Findings {
		severity, err := oneOf("severity", finding.Severity,
			drover.SeverityHigh, drover.SeverityQuestion, drover.SeverityMedium, drover.SeverityLow, drover.SeverityNit)
		if err != nil {
			return nil, fmt.Errorf("in findings[%d], %w", i, err)
		}
		summary := strings.TrimSpace(finding.Summary)
		if summary == "" {
			return nil, fmt.Errorf("in findings[%d], the summary is empty", i)
		}
		reports = append(reports, drover.Report{
			Severity: severity, Summary: summary,
			File: strings.TrimSpace(finding.File), Line: finding.Line.firstLine(),
			Recommendation: strings.TrimSpace(finding.Recommendation),
		})
	}
	return reports, nil
}
