// Walk deploys a graph, two nodes at a time, and shows what one failure holds up.
//
//	go run ./examples/walk
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/dag"
)

func main() {
	var g dag.Graph[string]
	g.Add("database", "network")
	g.Add("cache", "network")
	g.Add("app", "database", "cache")

	err := g.Walk(context.Background(), 2, deploy)
	if walk, ok := errors.AsType[*dag.WalkError[string]](err); ok {
		for _, failed := range walk.Failed {
			fmt.Println(failed.Node, "failed:", failed.Err)
		}
		for _, skipped := range walk.Skipped {
			fmt.Println(skipped.Node, "was skipped")
		}
	}
}

func deploy(_ context.Context, name string) error {
	if name == "database" {
		return errors.New("no quota is left")
	}
	fmt.Println(name, "is up")
	return nil
}
