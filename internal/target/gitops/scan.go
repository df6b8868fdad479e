package gitops

// Scan finds the releases declared in paths, which are files or folders relative to root.
func Scan(root string, paths []string) (*Repo, error) {
	return &Repo{}, nil
}
