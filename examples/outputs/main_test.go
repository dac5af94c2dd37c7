package main

import (
	"fmt"
	"os"
	"strings"
)

func Example() {
	const state = `{"version": 4, "serial": 1, "lineage": "a", "outputs": {
		"vpc_id":   {"type": "string", "value": "vpc-1"},
		"subnets":  {"type": ["map", "string"], "value": {"a": "10.0.1.0/24"}},
		"owner_id": {"type": "number", "value": 18446744073709551615}}}`
	fmt.Println(describe(strings.NewReader(state), os.Stdout))
	fmt.Println(describe(strings.NewReader(strings.Replace(state, "vpc_id", "vpc", 1)), os.Stdout) != nil)
	// Output:
	// vpc-1 has map[a:10.0.1.0/24]
	// owned by 18446744073709551615
	// <nil>
	// true
}
