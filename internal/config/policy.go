package config

// Policies are the tool policies.
type Policies struct {
	// Default is for sessions that name none.
	Default string
}

func defaultPolicies() Policies { return Policies{Default: "workspace"} }

func (p *Policies) setting() setting { return value(func(entry) error { return nil }) }

// settle is given the whole file.
func (p *Policies) settle(entry) error { return nil }
