package config

// Undo bounds the checkpoints of the person's folders.
type Undo struct{}

func defaultUndo() Undo { return Undo{} }

func (*Undo) keys() table { return table{} }

func (*Undo) settle(entry) error { return nil }
