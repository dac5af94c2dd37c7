// Package retention removes the runs, logs, plans, snapshots and operations that a store no longer keeps.
package retention
