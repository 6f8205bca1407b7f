package store

import (
	"context"

	"github.com/drover-sh/drover/internal/rules/budget"
)

// An AccountDay is the key of a daily total. Day is such as "2027-01-05".
type AccountDay struct{ Account, Day string }

// Days are daily totals.
type Days map[AccountDay]budget.Spend

// everyDay has the parts of the daily totals. Only a fleet has more than one of each.
const everyDay = `(SELECT day, account, record FROM account_days UNION ALL SELECT day, account, record FROM host_days) AS parts`

type dayPart struct {
	AccountDay
	Spent budget.Spend
}

func (d Days) add(parts []dayPart) {
	for _, part := range parts {
		d[part.AccountDay] = d[part.AccountDay].Plus(part.Spent)
	}
}

// SpentSince reads the totals of a day and of all later ones.
func (s *Store) SpentSince(ctx context.Context, day string) (Days, error) {
	parts, err := collect(ctx, s.readers, func(p *dayPart) []any { return []any{&p.Account, &p.Day, jsonOf(&p.Spent)} },
		`SELECT account, day, record FROM `+everyDay+` WHERE day >= $1`, day)
	totals := Days{}
	totals.add(parts)
	return totals, err
}
