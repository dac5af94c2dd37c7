// Outputs reads the outputs of a state into a struct.
//
//	tofu state pull | go run ./examples/outputs
package main

import (
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"

	"github.com/nigari-dev/nigari/outputs"
)

// network takes the outputs vpc_id, subnets and, if there is one, owner_id.
type network struct {
	VPCID   string
	Subnets map[string]netip.Prefix
	OwnerID *uint64
}

func main() {
	if err := describe(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func describe(stateFile io.Reader, out io.Writer) error {
	state, err := outputs.FromState(stateFile)
	if err != nil {
		return err
	}
	var n network
	if err := state.Outputs.Decode(&n); err != nil {
		return err
	}
	fmt.Fprintln(out, n.VPCID, "has", n.Subnets)
	if n.OwnerID != nil {
		fmt.Fprintln(out, "owned by", *n.OwnerID)
	}
	return nil
}
