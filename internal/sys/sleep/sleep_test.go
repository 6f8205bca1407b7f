package sleep_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover/internal/sys/sleep"
)

func TestSleepEndsWithItsTimeOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		if err := sleep.For(ctx, time.Minute); err != nil || time.Since(began) != time.Minute {
			t.Errorf("a minute's sleep gave %v after %s", err, time.Since(began))
		}
		if err := sleep.For(ctx, 24*time.Hour); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != time.Hour {
			t.Errorf("a sleep past the hour's deadline gave %v after %s", err, time.Since(began))
		}
	})
}
