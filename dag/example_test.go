package dag_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/dag"
)

func Example() {
	var g dag.Graph[string]
	g.Add("database", "network")
	g.Add("app", "database", "network")
	g.Add("dns", "network")

	fmt.Println(g.Order())
	fmt.Println(g.Reverse().Order())

	err := g.Walk(context.Background(), 4, func(_ context.Context, name string) error {
		if name == "database" {
			return errors.New("quota exceeded")
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// [network database app dns] <nil>
	// [app database dns network] <nil>
	// database failed: quota exceeded
	// app skipped: it depends on database, which failed
}

func ExampleGraph_Cycles() {
	var g dag.Graph[string]
	g.Add("a", "b")
	g.Add("b", "c")
	g.Add("c", "a")
	g.Add("d", "a")

	for node, path := range g.Cycles() {
		fmt.Println(node, path)
	}
	_, err := g.Order()
	fmt.Println(err)
	// Output:
	// a [a b c a]
	// b [b c a b]
	// c [c a b c]
	// dependency cycle: a -> b -> c -> a
}
