// Package tofu drives an OpenTofu provider directly, with no binary, HCL or state file.
//
// [Start] runs a provider of plugin protocol 5 or 6, and [Provider.Configure] prepares it.
// [Provider.Create], [Provider.Read], [Provider.Update] and [Provider.Delete] then manage
// an [Object], which the caller stores as JSON. [Provider.Plan] and [Provider.Apply] do
// the same in two steps. Around each call the package does what OpenTofu does: it
// validates, upgrades stored objects, proposes a new state, decides on replacement and
// checks that the provider kept to its plan.
//
// A configuration is a cty object that may leave out whatever is optional; see
// [Block.Conform]. The zero cty.Value is the empty configuration. Results carry no marks:
// the schema says which attributes are sensitive.
//
// What a provider refuses is an [*Error], and its crash is an [*ExitError]. Both pass on
// its words, which may quote a configuration. [WithWarnings] collects its warnings.
package tofu
