package disk

// DataDir is where init puts its results.
const DataDir = ".terraform"

// ErroredName is where OpenTofu puts a state that it could not save.
const ErroredName = "errored.tfstate"

// What init leaves, relative to the root module.
const (
	BackendRecord  = DataDir + "/terraform.tfstate"
	ModulesDir     = DataDir + "/modules"
	ModulesRecord  = ModulesDir + "/modules.json"
	ProvidersLinks = DataDir + "/providers"
)

// MaxState is the largest state that a run's backend takes, or that is read from its output.
const MaxState = 2 << 30
