package wire

import (
	"slices"
	"testing"
	"time"
)

func TestBackoff(t *testing.T) {
	for _, c := range []struct {
		failure Failure
		seconds []time.Duration
	}{
		{Failure{Kind: Transient}, []time.Duration{1, 2, 4, 8, 16, 32, 64, 64, 64}},
		{Failure{Kind: Limited}, []time.Duration{60, 120, 240, 480, 960, 1920}},
		{Failure{Kind: Limited, Told: true, Wait: time.Hour}, []time.Duration{3601}},
	} {
		pauses := backoff{first: time.Second}
		var got []time.Duration
		for pause, again := pauses.after(&c.failure); again; pause, again = pauses.after(&c.failure) {
			got = append(got, pause/time.Second)
		}
		if !slices.Equal(got, c.seconds) {
			t.Errorf("%#v: got %d", c.failure, got)
		}
	}
}
