package outputs_test

import (
	"fmt"
	"log"
	"net/netip"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
)

func Example() {
	state, err := outputs.FromState(strings.NewReader(`{
	  "version": 4, "serial": 7, "lineage": "3f2a", "resources": [],
	  "outputs": {
	    "account_id": {"value": 9007199254740993, "type": "number"},
	    "subnets": {"value": ["10.0.1.0/24"], "type": ["set", "string"]},
	    "password": {"value": "hunter2", "type": "string", "sensitive": true}
	  }
	}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(state.Outputs.Text(false))

	var network struct {
		AccountID int64
		Ranges    []netip.Prefix `cty:"subnets"`
	}
	if err := state.Outputs.Decode(&network); err != nil {
		log.Fatal(err)
	}
	fmt.Println(network.AccountID, network.Ranges)
	// Output:
	// account_id = 9007199254740993
	// password = <sensitive>
	// subnets = toset([
	//   "10.0.1.0/24",
	// ])
	// 9007199254740993 [10.0.1.0/24]
}

func ExampleSet_Env() {
	lines, err := outputs.Set{
		"db-name":  {Value: cty.StringVal("it's $HOME")},
		"password": {Value: cty.StringVal("hunter2"), Sensitive: true},
		"ports":    {Value: cty.ListVal([]cty.Value{cty.NumberIntVal(80), cty.NumberIntVal(443)})},
	}.Env(false)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(lines)
	// Output:
	// db_name='it'\''s $HOME'
	// ports='[80,443]'
	// # password is sensitive
}
