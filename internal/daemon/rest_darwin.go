package daemon

func releaseCode() {}
