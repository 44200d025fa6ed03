package page

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/internal/text"
)

// Table is a table that sorts on a click. A long one scrolls, and has a filter.
type Table struct {
	// ID and Title may be empty.
	ID, Title string
	text.Table
	// RowIDs, if set, gives each row an id for links to lead to. An empty one gives none.
	RowIDs []string
	// Total says that the last row sums up the others, and stays below them.
	Total bool
}

// HTML implements Block.
func (t Table) HTML() (template.HTML, error) {
	const long = 15
	classes := make([]string, len(t.Head))
	for column := range classes {
		if t.IsFigures(column) {
			classes[column] = "n"
		}
	}
	// A template takes some microseconds for each value, and a large model has 100,000 cells.
	var body strings.Builder
	for i, row := range t.Rows {
		if t.Total && i == len(t.Rows)-1 {
			body.WriteString(`</tbody><tbody class="total">`)
		}
		body.WriteString("<tr")
		if t.RowIDs != nil {
			attribute(&body, "id", t.RowIDs[i])
		}
		body.WriteByte('>')
		for column := range row {
			writeCell(&body, &row[column], classes[column])
		}
		body.WriteString("</tr>\n")
	}
	return Render(templates, "table", struct {
		Table
		Classes []string
		Body    template.HTML
		Long    bool
	}{t, classes, template.HTML(body.String()), len(t.Rows) > long})
}

const longestUnbroken = 24

// pathBreaks finds where a path to a file or a setting may go on in a new line.
var pathBreaks = lazy.Regexp(`([./\[])(\pL)`)

func writeCell(out *strings.Builder, c *text.Cell, class string) {
	content := html.EscapeString(text.Plain(c.Text))
	if text.Width(c.Text) > longestUnbroken {
		class, content = class+" wraps", strings.Join(words(content), " ")
	}
	style := ""
	switch {
	case c.Heat > 0:
		class, style = class+" heat", fmt.Sprintf("--v:%.2f", min(c.Heat, 1))
	case c.Bar > 0:
		class, style = class+" bar", fmt.Sprintf("--v:%.2f", min(c.Bar, 1))
	}
	out.WriteString("<td")
	attribute(out, "class", strings.TrimSpace(class+" "+string(c.Tone)))
	attribute(out, "style", style)
	attribute(out, "title", c.Hint)
	if c.IsFigure && !math.IsNaN(c.Value) {
		if value := text.CSVNumber(max(min(c.Value, 1e30), -1e30)); value != c.Text {
			attribute(out, "data-v", value)
		}
	}
	if c.Link != "" {
		link := c.Link
		if !strings.HasPrefix(link, "#") {
			link = "./" + link // so that it cannot name a scheme
		}
		content = `<a href="` + html.EscapeString(link) + `">` + content + "</a>"
	}
	out.WriteString(">" + content + "</td>")
}

// words returns the parts of a text between which a line may break.
func words(s string) []string {
	parts := text.Words(s)
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, " ", "\u00a0")
		if len(part) > longestUnbroken {
			parts[i] = pathBreaks().ReplaceAllString(parts[i], "$1<wbr>$2")
		}
	}
	return parts
}

func attribute(out *strings.Builder, name, value string) {
	if value != "" {
		out.WriteString(" " + name + `="` + html.EscapeString(value) + `"`)
	}
}
