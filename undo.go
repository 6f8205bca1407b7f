package drover

// Changes is what a message did to a folder of the person's, as the checkpoints
// before and after it show.
type Changes struct {
	// Files counts those that it added, changed or deleted.
	Files int `json:"files"`
}
