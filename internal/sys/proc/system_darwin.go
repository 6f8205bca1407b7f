package proc

// runsDeletedBinaries is false because a program can only be started by its path.
const runsDeletedBinaries = false

func executable() (string, error) { return PinnedExecutable() }
