package engine

// fillOutbox adds the notifications that the batch's events call for.
func (b *batch) fillOutbox() {}
