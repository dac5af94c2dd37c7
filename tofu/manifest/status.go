package manifest

type Status struct{}
