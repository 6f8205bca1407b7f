package config

// API is how the daemon serves callers other than its owner.
type API struct {
	// SendsPerMinute is how many messages one token may send.
	SendsPerMinute int
}

func defaultAPI() API { return API{SendsPerMinute: 120} }

func (a *API) keys() table {
	return table{"sends_per_minute": integer(&a.SendsPerMinute, 1, 1_000_000)}
}

func (a *API) settle(entry) error { return nil }
