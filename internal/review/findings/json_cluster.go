package findings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
)

// Clusters is the answer of `drover findings cluster`.
type Clusters struct {
	OK       bool                `json:"ok"`
	Reason   drover.OptionalText `json:"reason"`
	Clusters []clusterJSON       `json:"clusters"`
}

type clusterJSON struct {
	Key            drover.OptionalText `json:"key"`
	Keyable        bool                `json:"keyable"`
	Members        []int               `json:"memberIndices"`
	Representative int                 `json:"representativeIndex"`
}

// ClusterJSON is [Cluster] for {"headSha", "findings"}. It fails open: only what is
// not a JSON object is an error.
func ClusterJSON(input []byte) (Clusters, error) {
	document, err := parse(input)
	if err != nil {
		return Clusters{}, err
	}
	head, findings := document.text("headSha"), document.objects("findings")
	answer := Clusters{Clusters: []clusterJSON{}}
	switch {
	case findings == nil:
		answer.Reason = "findings is not a list, so there is nothing to cluster"
	case head == "":
		answer.Reason = "headSha is missing, so each finding stands alone"
	default:
		answer.OK = true
	}
	for _, group := range Cluster(head, items(findings)) {
		answer.Clusters = append(answer.Clusters, clusterJSON{
			Key: drover.OptionalText(group.Key), Keyable: group.Key != "",
			Members: group.Members, Representative: group.Members[0],
		})
	}
	return answer, nil
}

func items(findings []object) []Item {
	items := make([]Item, len(findings))
	for i, finding := range findings {
		item := Item{File: finding.text("file"), Recommendation: finding.text("recommendation")}
		item.Line, _ = finding.whole("line")
		if item.File == "" {
			if files := finding.list("files"); len(files) > 0 {
				item.File = as[string](files[0])
			}
		}
		items[i] = item
	}
	return items
}

// Acts is the answer of `drover findings act-list`.
type Acts struct {
	// Findings are the input's, whatever JSON they are, each with its cluster's ruling.
	Findings []any `json:"findings"`
	Act      []int `json:"act"`
}

// ActListJSON is [ActList] for {"headSha", "findings", "verdict"}.
func ActListJSON(input []byte) (Acts, error) {
	document, err := parse(input)
	if err != nil {
		return Acts{}, err
	}
	written := document.list("findings")
	if written == nil {
		return Acts{}, errors.New("findings is not a list; give [] if there are none")
	}
	findings := make([]object, len(written))
	for i, finding := range written {
		findings[i] = as[object](finding)
	}

	ids, stamped := stampedIDs(findings)
	if !stamped {
		ids = ClusterIDs(Cluster(document.text("headSha"), items(findings)))
	}
	act, err := ActList(ids, func(representative int) bool {
		return as[string](findings[representative]["judgeDisposition"]) == "act"
	})
	if err != nil {
		return Acts{}, err
	}
	if len(act) > 0 && strings.EqualFold(document.text("verdict"), string(drover.VerdictClean)) {
		return Acts{}, fmt.Errorf("the verdict is clean, but finding %d is to be acted on; use findings_present", act[0])
	}
	return Acts{Findings: withRulings(written, findings, ids), Act: act}, nil
}

// stampedIDs returns the clusterId of each finding, if they all have one.
func stampedIDs(findings []object) ([]int, bool) {
	ids := make([]int, len(findings))
	for i, finding := range findings {
		var whole bool
		if ids[i], whole = finding.whole("clusterId"); !whole {
			return nil, false
		}
	}
	return ids, true
}

// withRulings gives each member its representative's ruling, and leaves the rest as written.
func withRulings(written []json.RawMessage, findings []object, clusterIDs []int) []any {
	ruled := make([]any, len(findings))
	for i, representative := range clusterIDs {
		if representative == i {
			ruled[i] = written[i]
			continue
		}
		for _, key := range []string{"judgeDisposition", "judgeRationale", "judgeCriterion", "followUpDraft"} {
			if value, has := findings[representative][key]; has {
				findings[i][key] = value
			} else {
				delete(findings[i], key)
			}
		}
		ruled[i] = findings[i]
	}
	return ruled
}
