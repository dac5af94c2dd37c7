// Package initcache keeps what `tofu init` has installed, so that later runs with the same inputs need none.
package initcache
