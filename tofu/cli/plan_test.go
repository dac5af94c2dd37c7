package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/tofu/cli"
)

const mixedPlan = `{"format_version": "1.2", "planned_values": {}, "resource_changes": [
{"address": "x.web", "action_reason": "replace_because_tainted", "change": {"actions": ["delete", "create"],
 "before": {"id": "i-1", "name": "web", "zone": "a", "password": "old-password", "note": "", "ports": [22, 80, 443],
            "disk": [{"size": 10}], "script": "one\ntwo\nthree\n", "tags": {"a b": "x", "gone": "y"}, "shape": [1]},
 "after": {"name": "web", "zone": "a", "password": "new-password", "note": "uses new-password\u001b[2J", "ports": [22, 443, null],
           "disk": [{"size": 20}], "script": "one\n2 \u001b hush\nthree\n", "tags": {"a b": "z"}, "shape": "flat"},
 "after_unknown": {"id": true, "ports": [false, false, true], "tags": {}},
 "before_sensitive": {"password": true}, "after_sensitive": {"password": true}, "replace_paths": [["disk", 0, "size"]]}},
{"address": "x.idle", "change": {"actions": ["no-op"]}},
{"address": "data.x.y", "mode": "data", "change": {"actions": ["read"]}},
{"address": "x.new", "previous_address": "x.old", "change": {"actions": ["no-op"], "before": {"id": "i-2"}, "after": {"id": "i-2"}}},
{"address": "x.adopted", "change": {"actions": ["no-op"], "importing": {"id": "hush"}, "before": {}, "after": {}}},
{"address": "x.web", "deposed": "00ff", "change": {"actions": ["delete"], "before": {"id": "i-0"}}},
{"address": "x.left", "change": {"actions": ["forget"], "before": {"id": "i-3", "a": 1}}}],
"output_changes": {
 "same": {"actions": ["no-op"], "before": 1, "after": 1},
 "token": {"actions": ["update"], "before": "t1", "after": "t2", "before_sensitive": true, "after_sensitive": false},
 "url": {"actions": ["create"], "after_unknown": true}}}`

func TestDiff(t *testing.T) {
	p, err := cli.ParsePlan([]byte(mixedPlan))
	check(t, err)
	const want = `  # x.adopted will be imported
  # (imported from "***")
    x.adopted {
    }

  # x.left will be removed from the state, but not destroyed
  . x.left {
        id = "i-3"
        # (1 unchanged attribute hidden)
    }

  # x.new has moved
  # (moved from x.old)
    x.new {
        id = "i-2"
    }

  # x.web must be replaced
  # (because it is tainted)
-/+ x.web {
      ~ disk     = [
          ~ {
              ~ size = 10 -> 20 # forces replacement
            },
        ]
      ~ id       = "i-1" -> (known after apply)
        name     = "web"
      ~ note     = "" -> "uses (sensitive)\x1b[2J"
      ~ password = (sensitive value)
      ~ ports    = [
            # (1 unchanged element hidden)
          - 80,
            # (1 unchanged element hidden)
          + (known after apply),
        ]
      ~ script   = <<-EOT
            one
          - two
          + 2 \x1b ***
            three
        EOT
      - shape    = [
          - 1,
        ]
      + shape    = "flat"
      ~ tags     = {
          ~ "a b" = "x" -> "z"
          - gone  = "y"
        }
        # (1 unchanged attribute hidden)
    }

  # x.web (deposed object 00ff) will be destroyed
  - x.web (deposed object 00ff) {
      - id = "i-0"
    }

Changes to outputs:
  ~ token = (sensitive value)
  + url   = (known after apply)

Plan: 1 to add, 0 to change, 2 to destroy, 1 to import, 1 to move, 1 to forget, 2 outputs to change.
`
	if diff := cmp.Diff(want, p.Diff(strings.NewReplacer("hush", "***").Replace)); diff != "" {
		t.Error(diff)
	}
}

// What a diff removes and adds accounts for the whole difference between two lists.
func TestDiffOfListsLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		balance := map[int]int{}
		list := func(sign int) cty.Value {
			items := []cty.Value{cty.True}
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 40), 0, 200).Draw(t, "items") {
				items, balance[n] = append(items, cty.NumberIntVal(int64(n))), balance[n]+sign
			}
			return cty.TupleVal(items)
		}
		p := cli.Plan{Outputs: []cli.OutputChange{{Name: "o", Action: cli.Update, Before: list(-1), After: list(1)}}}
		for line := range strings.Lines(p.Diff(nil)) {
			var from, to int
			if _, err := fmt.Sscanf(line, " ~ %d -> %d,", &from, &to); err == nil {
				balance[from]++
				balance[to]--
			} else if _, err := fmt.Sscanf(line, " - %d,", &from); err == nil {
				balance[from]++
			} else if _, err := fmt.Sscanf(line, " + %d,", &to); err == nil {
				balance[to]--
			}
		}
		for n, left := range balance {
			if left != 0 {
				t.Fatalf("%d is off by %d in\n%s", n, left, p.Diff(nil))
			}
		}
	})
}

func TestActionOfALaterVersionIsADestructiveChange(t *testing.T) {
	p, err := cli.ParsePlan([]byte(`{"format_version": "1.9", "planned_values": {}, "resource_changes": [{"address": "a.b", "change": {"actions": ["melt"]}}]}`))
	if err != nil || !p.Destructive() || p.Summary().Change != 1 {
		t.Errorf("ParsePlan = %+v, %v", p, err)
	}
}

func TestParsePlanRefusesWhatIsNotAWholePlan(t *testing.T) {
	for doc, want := range map[string]string{
		`{"secret`: "not valid JSON",
		`{"format_version": "1.0", "values": {}}`:                                      "not a plan",
		`{"resource_changes": "secret"}`:                                               "resource_changes has the wrong type",
		`{"format_version": "2.0", "planned_values": {}}`:                              "not supported",
		`{"format_version": "1.2", "planned_values": {}, "errored": true}`:             "incomplete",
		`{"format_version": "1.2", "planned_values": {}, "output_changes": {"o": {}}}`: "output o: the change has no action",
	} {
		if _, err := cli.ParsePlan([]byte(doc)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParsePlan(%s) = %v, want %q", doc, err, want)
		}
	}
}

func FuzzParsePlan(f *testing.F) {
	f.Add([]byte(mixedPlan))
	f.Add([]byte(`{"format_version":"1.2","planned_values":{},"output_changes":{"o":{"actions":["update"],"before":[1],"after":{"a":[]},"after_unknown":[{"a":true}],"after_sensitive":{"a":[true]}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := cli.ParsePlan(data); err == nil && strings.ContainsAny(p.Diff(nil), "\x1b\r\x00") {
			t.Errorf("the diff holds a control character: %q", p.Diff(nil))
		}
	})
}

func FuzzReadEvents(f *testing.F) {
	f.Add("plain\r\n" + `{"@message":"m","type":"diagnostic","diagnostic":{"snippet":{"code":"a","values":[{}]}}}` + "\n" + `{"@level":"info","state":{"cut`)
	f.Fuzz(func(t *testing.T, text string) {
		check(t, cli.ReadEvents(strings.NewReader(text), func(e cli.Event) {
			if e.Kind == "" || (e.Kind == cli.EventDiagnostic) != (e.Diagnostic != nil) {
				t.Errorf("event = %+v", e)
			}
		}))
	})
}

func TestOnlyARealChangeOutsideIsUndone(t *testing.T) {
	for found, want := range map[string]bool{`{}`: false, `{"a": "b"}`: true} {
		p, err := cli.ParsePlan(fmt.Appendf(nil, `{"format_version": "1.2", "planned_values": {},
			"resource_drift": [{"address": "a.b", "mode": "managed", "change": {"actions": ["update"], "before": {"tags": null}, "after": {"tags": %s}}}],
			"resource_changes": [{"address": "a.b", "mode": "managed", "change": {"actions": ["delete", "create"], "before": {"tags": %[1]s}, "after": {"tags": null}}}]}`, found))
		if check(t, err); p.Resources[0].UndoesDrift != want {
			t.Errorf("with the tags %s: %+v", found, p.Resources[0])
		}
	}
}
