package config

// Notify is where notifications go.
type Notify struct{}

func defaultNotify() Notify { return Notify{} }

func (n *Notify) setting() setting { return group{n} }

func (*Notify) keys() table { return table{} }

func (*Notify) settle(entry) error { return nil }
