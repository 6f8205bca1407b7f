package render_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
)

// schema is the copy in go-sarif's source. That library's own Validate would check
// its encoding of a log, and not drover's.
var schema = sync.OnceValues(func() (*gojsonschema.Schema, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		return nil, err
	}
	literal := source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')]
	return gojsonschema.NewSchema(gojsonschema.NewBytesLoader(literal))
})

func validate(t *testing.T, data []byte) []gojsonschema.ResultError {
	t.Helper()
	schema, err := schema()
	if err != nil {
		t.Fatal(err)
	}
	result, err := schema.Validate(gojsonschema.NewBytesLoader(data))
	if err != nil {
		t.Fatal(err)
	}
	return result.Errors()
}

// validRun checks the log against the schema, and reads it back with go-sarif's types.
func validRun(t *testing.T, r drover.Review) *sarif.Run {
	t.Helper()
	data, err := render.SARIF(r, "1.2.3")
	if err != nil {
		t.Fatal(err)
	}
	if mistakes := validate(t, data); len(mistakes) > 0 {
		t.Fatalf("%v\n%s", mistakes, data)
	}
	var log sarif.Report
	if err := json.Unmarshal(data, &log); err != nil {
		t.Fatal(err)
	}
	// The schema allows what GitHub's code scanning does not.
	for _, result := range log.Runs[0].Results {
		if at := result.Locations; len(at) != 1 || *at[0].PhysicalLocation.ArtifactLocation.URI == "" || *at[0].PhysicalLocation.Region.StartLine < 1 {
			t.Fatalf("a result lacks a file or a line:\n%s", data)
		}
	}
	return log.Runs[0]
}

func TestTheSchemaRefusesABadLog(t *testing.T) {
	data, _ := render.SARIF(sample(), "1.2.3")
	if len(validate(t, bytes.Replace(data, []byte(`"external"`), []byte(`"elsewhere"`), 1))) == 0 {
		t.Error("an unknown kind of suppression passed")
	}
}

func TestOnlyWhatIsLeftRaisesAnAlert(t *testing.T) {
	r := sample()
	r.Findings = append(r.Findings, drover.Finding{Status: drover.FindingUnjudged, Report: drover.Report{File: "../outside"}})
	var got []string
	for _, result := range validRun(t, r).Results {
		line := []string{*result.RuleID, result.Kind, result.Level}
		for _, location := range result.Locations {
			line = append(line, *location.PhysicalLocation.ArtifactLocation.URI)
		}
		for _, suppression := range result.Suppressions {
			line = append(line, "("+*suppression.Justification+")")
		}
		got = append(got, strings.Join(line, " "))
	}
	want := []string{
		"correctness pass none a.go",
		"thread fail note . (rejected: It is checked above.)",
		"simplicity fail warning db.go (deferred: Older than this branch.)",
		"tests fail error my%20dir/%C3%A9%23.go",
		"review fail warning .",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnUnfinishedReviewIsNoSuccess(t *testing.T) {
	for verdict, want := range map[drover.Verdict]bool{
		drover.VerdictClean: true, drover.VerdictFindingsPresent: true, drover.VerdictNotConverged: true,
		drover.VerdictNone: false, drover.VerdictHalted: false, drover.VerdictStopped: false, "": false,
	} {
		if got := validRun(t, drover.Review{Verdict: verdict}).Invocations[0].ExecutionSuccessful; got == nil || *got != want {
			t.Errorf("%q: want executionSuccessful to be %t", verdict, want)
		}
	}
}

func TestAFingerprintFollowsItsFinding(t *testing.T) {
	r := sample()
	before := validRun(t, r).Results[3].PartialFingerprints
	moved := r.Findings[3]
	moved.Line, moved.ThreadID, moved.Source = 90, "F1", "security"
	r.Findings = []drover.Finding{moved, moved}
	after := validRun(t, r).Results
	if !cmp.Equal(before, after[0].PartialFingerprints) || cmp.Equal(before, after[1].PartialFingerprints) {
		t.Errorf("%v became %v, and its twin has %v", before, after[0].PartialFingerprints, after[1].PartialFingerprints)
	}
}

func TestSARIFTextIsNoLinkOrPlaceholder(t *testing.T) {
	result := validRun(t, withText("a:[b](c) {0}\x1b")).Results[2]
	if got, want := *result.Message.Text, "a:[b] (c) {{0}}\n\na:[b] (c) {{0}}"; got != want {
		t.Errorf("got %q", got)
	}
	if got, want := *result.Locations[0].PhysicalLocation.ArtifactLocation.URI, "a%3A%5Bb%5D%28c%29%20%7B0%7D%1B"; got != want {
		t.Errorf("got %q", got)
	}
}
