package expr_test

import (
	"testing"

	"github.com/misim/misim/model/argo/internal/expr"
)

func TestExpressionsHaveTheirValues(t *testing.T) {
	const unknown = "?"
	for text, want := range map[string]string{
		"1 + 2 * 3 - -1": "8", "(1+2)*3 % 4": "1", "5-3": "2", "10 > 9": "true", "'b' >= \"a\"": "true", "1.0 == 1": "true",
		"pod-delete == 'pod-delete'": "true", "3-a == 3-a": "true", "heads != heads || !(a == b)": "true", "a in (b, a)": "true", "index == index": "true",
		"abc =~ '^a.c$'": "true", "true and not false": "true", "1 < 2 ? '' : b": "", "asInt('2.5') + 1": "3", "'a' + 'b'": "ab", "x['y-z'].w": "x.y-z.w",
		"‹x› == a || true": "true", "‹x› == a && false": "false",
		"‹x› == a": unknown, "'‹x›' == 'a'": unknown, "sprig.randInt(1, 9)": unknown, "1 +": unknown, "(1": unknown, "'a": unknown, "a b": unknown, "": unknown,
	} {
		got, known := expr.Eval(text, expr.Words)
		if !known {
			got = unknown
		}
		if got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func FuzzEval(f *testing.F) {
	f.Add("!(a.b['c'] + 1 >= asInt('2')) || x in [1, 2] ? y =~ 'z*' : -3 % 2")
	f.Fuzz(func(t *testing.T, text string) {
		if value, known := expr.Eval(text, expr.Words); known {
			if again, _ := expr.Eval("("+text+")", expr.Words); again != value {
				t.Errorf("%q is %q, and %q in brackets", text, value, again)
			}
		}
	})
}
