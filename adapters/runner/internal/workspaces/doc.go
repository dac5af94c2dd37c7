// Package workspaces has the commands that change and inspect Workspaces. Each reads its flags,
// calls a target, and prints what that returns.
package workspaces
