package findings

import "fmt"

// ActList returns the first finding of each cluster that is acted on, in order.
// clusterIDs has the index of each finding's representative, whose ruling holds
// for the whole cluster.
func ActList(clusterIDs []int, acts func(representative int) bool) ([]int, error) {
	act := []int{}
	seen := make([]bool, len(clusterIDs))
	for i, representative := range clusterIDs {
		switch {
		case representative < 0 || representative >= len(clusterIDs):
			return nil, fmt.Errorf("the clusterId of finding %d is out of range; use an index from 0 to %d", i, len(clusterIDs)-1)
		case clusterIDs[representative] != representative:
			return nil, fmt.Errorf("the clusterId of finding %d names finding %d, which is in another cluster; give a representative its own index", i, representative)
		case !seen[representative] && acts(representative):
			act = append(act, i)
		}
		seen[representative] = true
	}
	return act, nil
}
