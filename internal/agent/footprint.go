package agent

// A Footprint is what an agent needs of the machine beyond its folder, and so what
// its sandbox opens. Its paths are absolute.
type Footprint struct {
	// State are the folders that it writes. They are made if they are missing.
	State []string
	// Logins are the credentials that it reads, and Inputs any other files that may lie in what is hidden.
	Logins, Inputs []string
	// Settings are its files that can name a command. They stay read-only, since the
	// agent obeys them outside the sandbox too. They also say who pays, and where.
	Settings []Setting
	// Extensions are the folders and other files that stay read-only for the same reason.
	// A name that ends in a slash is a folder, which is made if it is missing.
	Extensions []string
	// Hosts are its provider's, and Endpoints the variables that can name another by a URL.
	Hosts, Endpoints []string
	// Clouds has, for each variable that has a cloud pay, that cloud's marker.
	Clouds map[string]string
	// Keys are variables by which it pays, though they are named like a cloud's credentials.
	Keys []string
}

// A Setting is a file of settings. If it is missing, it is made with the content
// Blank where that is not nil, since only what exists can be kept read-only.
type Setting struct {
	Path  string
	Blank []byte
}

// Under joins a folder with each name. It keeps a slash at the end of one.
func Under(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = dir + "/" + name
	}
	return paths
}
