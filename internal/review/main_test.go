package review_test

import (
	"os"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/review/reviewtest"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

type (
	request      = drover.ReviewRequest
	cast         = reviewtest.Cast
	promptCounts = reviewtest.PromptCounts
)
