package confine

import "github.com/drover-sh/drover/internal/home"

// Home is drover's state. What is kept there, confined code cannot forge.
func (s Sandbox) Home() home.Home { return s.home }
