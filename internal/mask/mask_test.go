package mask_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/mask"
)

func TestString(t *testing.T) {
	const odd = "p\"a\\ss<w>é${x}\x01"
	for name, c := range map[string]struct{ secret, text, want string }{
		"plain":             {"hunter2hunter2", "xhunter2hunter2y", "x*y"},
		"JSON":              {odd, `"p\"a\\ss\u003cw\u003eé${x}\u0001"`, `"*"`},
		"JSON twice":        {`say "hello" now`, `say \\\"hello\\\" now`, `*`},
		"HCL":               {odd, `"p\"a\\ss<w>é$${x}\u0001"`, `"*"`},
		"Go":                {odd, fmt.Sprintf("%q %+q", odd, odd), `"*" "*"`},
		"URL":               {"p@ss/word 1", "//u:p%40ss%2Fword%201@h?q=p%40ss%2Fword+1", "//u:*@h?q=*"},
		"each line":         {"first-line\r\n}\nsecond-line\n", "a: second-line\nb: }\nc: first-line", "a: *\nb: }\nc: *"},
		"lines quoted":      {"ab\ncd\nef\ngh\n", `key = "ab\ncd\nef\ngh\n"`, `key = "*\n"`},
		"wrapped":           {"correct horse battery", "│ is correct\n│ horse bat\n│ tery.", "│ is *."},
		"decoded":           {`{"db": [{"Password": "hunter2hunter2", "region": "eu-west-1"}]}`, "hunter2hunter2 in eu-west-1", "* in eu-west-1"},
		"decoded lines":     {`{"private_key": "first-line\nsecond-line", "key": "Environment"}`, "second-line, Environment", "*, Environment"},
		"overlapping":       {"abababab", "ababababab!", "*!"},
		"final newline":     {"token-1234\n", "token-1234.", "*."},
		"short, as a word":  {"4711", `pin=4711, 147110, a\n4711`, `pin=*, 147110, a\n*`},
		"tiny":              {"1", "1 to add", "1 to add"},
		"tiny, on its own":  {"1", "1", "*"},
		"true":              {"true", "a = true", "a = true"},
		"blank":             {" \n", " \n", " \n"},
		"no secret in text": {"hunter2hunter2", "hunter2hunter", "hunter2hunter"},
	} {
		m := mask.New(c.secret)
		if got := strings.ReplaceAll(m.String(c.text), mask.Hidden, "*"); got != c.want || m.Contains(c.text) != (c.want != c.text) {
			t.Errorf("%s: String = %q, want %q; Contains = %v", name, got, c.want, m.Contains(c.text))
		}
	}
}

func TestSecretsThatShareAPrefix(t *testing.T) {
	m := mask.New("shared-prefix-one", "shared-prefix", "shared-prefer")
	got := strings.ReplaceAll(m.String("shared-prefix-one, shared-prefix-on, shared-prefer, shared-pref"), mask.Hidden, "*")
	if want := "*, *-on, *, shared-pref"; got != want {
		t.Errorf("String = %q, want %q", got, want)
	}
}

func TestWriterPassesOnLinesAtOnceUnlessASecretMayGoOn(t *testing.T) {
	var out strings.Builder
	w := mask.New("secret-value").Writer(&out)
	for _, step := range [][2]string{
		{"ends in s\n", "ends in s\n"},
		{"a sec", ""},
		{"ret-value\nsecret-\n", "a (sensitive)\n"},
		{"value\n", "(sensitive)\n"},
		{"se\n", "se\n"},
		{"cret-value\nlast", "(sensitive)\n"},
	} {
		out.Reset()
		if fmt.Fprint(w, step[0]); out.String() != step[1] {
			t.Errorf("after %q came %q, want %q", step[0], &out, step[1])
		}
	}
	if w.Close(); !strings.HasSuffix(out.String(), "last") {
		t.Errorf("Close left %q", &out)
	}
}

func TestWriterCutsAnEndlessLineOutsideSecrets(t *testing.T) {
	var out strings.Builder
	w := mask.New("secret-value").Writer(&out)
	fmt.Fprint(w, strings.Repeat(".", 1<<20)+"secret-v")
	if out.Len() == 0 {
		t.Error("the line is held without limit")
	}
	fmt.Fprint(w, "alue")
	if w.Close(); strings.TrimLeft(out.String(), ".") != mask.Hidden {
		t.Errorf("it ends in %q", strings.TrimLeft(out.String(), "."))
	}
}

func FuzzWriter(f *testing.F) {
	f.Add("before\n", "line one\n\"two\"", " after", uint8(1))
	f.Add("aaaa", "aaaaaaaa", "\n", uint8(3))
	f.Fuzz(func(t *testing.T, before, middle, after string, size uint8) {
		secret := "HEAD" + middle + "TAIL"
		if text := before + after; strings.Contains(text, "HEAD") || strings.Contains(text, "TAIL") {
			return
		}
		var out strings.Builder
		w := mask.New(secret).Writer(&out)
		for text := before + secret + after + secret; text != ""; {
			n := min(len(text), int(size)+1)
			fmt.Fprint(w, text[:n])
			text = text[n:]
		}
		if w.Close(); strings.Contains(out.String(), "HEAD") || strings.Contains(out.String(), "TAIL") {
			t.Errorf("the secret shows in %q", &out)
		}
	})
}

func BenchmarkString(b *testing.B) {
	text := strings.Repeat("aws_instance.web: Creation complete after 12s [id=arn:aws:ec2:i-0123456789]\n", 1000)
	for _, n := range []int{1, 10_000} {
		b.Run(fmt.Sprint(n, " secrets"), func(b *testing.B) {
			m := mask.New()
			for i := range n {
				m.Add(fmt.Sprintf("arn:aws:secret:%08d", i))
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.String(text)
			}
		})
	}
}
