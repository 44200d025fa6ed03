package limbo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

// grouped matches a number whose thousands may be set apart, as in 1.250, 1,250,000 and 1 250,5.
var grouped = lazy.Regexp(`^[-+]?[1-9]\d{0,2}(?:[.,'’\p{Zs}]\d{3})+(?:[.,]\d+)?$`)

func (p *parser) number(what, field string) (float64, error) {
	text := strings.TrimSpace(field)
	x, ok := doc.Number(strings.Replace(text, ",", ".", 1))
	switch {
	case !ok && grouped().MatchString(text):
		return 0, fmt.Errorf("the %s %.60q has thousands separators; write numbers without them", what, text)
	case !ok:
		return 0, fmt.Errorf("expected a number for the %s, found %.60q", what, field)
	case x > largest:
		return 0, fmt.Errorf("the %s %.60s is above the limit of %.0f", what, field, largest)
	}
	return x, p.noteMark(what, text)
}

// noteMark gathers what a number tells of the file's decimal mark. A wrong guess would be off by a factor of 1000.
func (p *parser) noteMark(what, text string) error {
	i := strings.IndexAny(text, ".,")
	if i < 0 {
		return nil
	}
	mark := text[i : i+1]
	p.mark = cmp.Or(p.mark, mark)
	switch {
	case mark != p.mark:
		return fmt.Errorf("%.60q does not have the decimal mark %q of the numbers before it; "+
			"write numbers without thousands separators", text, p.mark)
	case p.markIsDecimal:
	// Where points group thousands the comma is the decimal mark, and so separates no fields.
	case p.separator == ',' && mark == ".", !grouped().MatchString(text):
		p.markIsDecimal = true
	case p.doubt == nil:
		name := map[string]string{".": "point", ",": "comma"}[mark]
		message := fmt.Sprintf("the %s %q could have a decimal %s or a thousands separator; "+
			"write %s, or %s0 for the fraction", what, text, name, text[:i]+text[i+1:], text)
		p.doubt = &doc.Problem{Line: p.lineNumber, Message: message}
	}
	return nil
}
